// Package console serves the web console: static files that call the
// management API from the browser.
//
// The files hold no data, so they need no token. The browser keeps the token
// in its tab and sends it as a header. There is no cookie, so another site can
// make no request in the user's name.
package console

import (
	"embed"
	"io/fs"
	"net/http"
)

//go:embed static
var embedded embed.FS

// policy allows only the console's own files. With Trusted Types required and
// no way to make one, no string can become markup.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

// Handler serves the console at /.
func Handler() http.Handler {
	static, _ := fs.Sub(embedded, "static") // The name is valid.
	files := http.NewServeMux()
	files.Handle("GET /", http.FileServerFS(static))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", policy)
		header.Set("Cross-Origin-Opener-Policy", "same-origin")
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		header.Set("Referrer-Policy", "no-referrer")
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Cache-Control", "no-cache")
		files.ServeHTTP(w, r)
	})
}
