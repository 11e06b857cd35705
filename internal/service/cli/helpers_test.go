package cli_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"example.com/capline/internal/service/cli"
	"example.com/capline/internal/service/dev"
	"example.com/capline/internal/support/trustedmatch"
	"example.com/capline/internal/testing/testkit"
)

// capline runs a command, and returns its exit status, its result and its remarks.
func capline(t *testing.T, stdin string, args ...string) (status int, out, remarks string) {
	var stdout, stderr strings.Builder
	status = cli.Run(t.Context(), args, strings.NewReader(stdin), &stdout, &stderr)
	return status, stdout.String(), stderr.String()
}

// run runs a command, checks its exit status and that it says some text, and returns its result.
func run(t *testing.T, wantStatus int, want string, args ...string) string {
	t.Helper()
	status, out, remarks := capline(t, "", args...)
	if all := out + remarks; status != wantStatus || !strings.Contains(all, want) {
		t.Fatalf("%v: status %d, want %d and %q in:\n%s", args, status, wantStatus, want, all)
	}
	return strings.TrimSpace(out)
}

// startStack runs a stack with an empty catalog, which commands then find as they find `capline dev`.
func startStack(t *testing.T, settings ...map[string]string) *dev.Stack {
	folder := t.TempDir()
	t.Setenv("CAPLINE_DEV_DIR", folder)
	return testkit.StartIn(t, dev.Folder(folder), settings...)
}

// startExample is startStack with the example catalog.
func startExample(t *testing.T, settings ...map[string]string) *dev.Stack {
	stack := startStack(t, settings...)
	testkit.Check(t, stack.AddExample(t.Context()))
	return stack
}

// useNewKeys makes a key file with the key k1, has commands use it, and returns its path.
func useNewKeys(t *testing.T) string {
	path := filepath.Join(t.TempDir(), "keys.json")
	t.Setenv("CAPLINE_DEV_DIR", t.TempDir())
	t.Setenv("CAPLINE_TMPX_KEYS", path)
	run(t, 0, "k1", "keys", "generate", path, "--kid", "k1")
	return path
}

// seenThrice registers the example's package without a policy, and shows it to rampid:abc three times.
// The function that it returns checks whether that user is eligible.
func seenThrice(t *testing.T) (expectEligible func(bool)) {
	stack := startStack(t)
	run(t, 0, "created package https://seller-a.example/ pkg-42: campaign:42", "package", "put", "Seller-A.example", "pkg-42", "campaign:42")
	ask := func() trustedmatch.Response {
		answer, err := stack.Visitor().Match(t.Context(), dev.Package42.Seller, []trustedmatch.Identity{{Type: "rampid", Token: "abc"}})
		if err != nil {
			t.Fatal(err)
		}
		return answer
	}
	for i := range 3 {
		if err := stack.Visitor().Fire(t.Context(), dev.Package42, fmt.Sprint(i), ask().Chunks); err != nil {
			t.Fatal(err)
		}
	}
	if err := stack.AwaitCaughtUp(t.Context()); err != nil {
		t.Fatal(err)
	}
	return func(want bool) {
		t.Helper()
		if got := len(ask().Eligible) > 0; got != want {
			t.Errorf("the user is eligible: %v", got)
		}
	}
}
