package console_test

import (
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"example.com/capline/internal/service/policyreeval/console"
	"example.com/capline/internal/testing/must"
)

func TestEveryFileIsServedUnderTheContentSecurityPolicy(t *testing.T) {
	for _, name := range must.Get(fs.Glob(os.DirFS("static"), "*")) {
		response := httptest.NewRecorder()
		console.Handler().ServeHTTP(response, httptest.NewRequest(http.MethodGet, "/"+strings.TrimSuffix(name, "index.html"), nil))
		policy := response.Header().Get("Content-Security-Policy")
		if response.Body.String() != string(must.Get(os.ReadFile("static/"+name))) || !strings.HasPrefix(policy, "default-src 'none'") || strings.Contains(policy, "unsafe") {
			t.Errorf("%s: status %d, policy %q", name, response.Code, policy)
		}
	}
}
