//go:build integration

package chart

import "testing"

func TestNamedTokensAreMountedOnlyInPolicyReeval(t *testing.T) {
	for component, spec := range pods(render(t, "minimal", "policyReeval.namedTokens=true")) {
		mounted, named := false, false
		for _, key := range spec.secretFiles() {
			mounted = mounted || key.Key == "admin-tokens.yaml"
		}
		for _, variable := range spec.Containers[0].Env {
			named = named || variable.Name == "CAPLINE_ADMIN_TOKENS_FILE"
		}
		if want := component == "policy-reeval"; mounted != want || named != want {
			t.Errorf("%s has the file: %v, and its setting: %v", component, mounted, named)
		}
	}
}
