package cli_test

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/capline/internal/cli"
)

// edgeRun runs a command, checks its exit status and what it prints, and returns its output.
func edgeRun(t *testing.T, wantStatus int, want string, args ...string) string {
	t.Helper()
	var out, remarks bytes.Buffer
	status := cli.Run(t.Context(), args, strings.NewReader(""), &out, &remarks)
	if status != wantStatus || !strings.Contains(out.String()+remarks.String(), want) {
		t.Fatalf("%v: status %d, want %d and %q in:\n%s%s", args, status, wantStatus, want, &out, &remarks)
	}
	return strings.TrimSpace(out.String())
}

func edgeKeys(t *testing.T) string {
	path := filepath.Join(t.TempDir(), "keys.json")
	t.Setenv("CAPLINE_DEV_DIR", t.TempDir())
	t.Setenv("CAPLINE_TMPX_KEYS", path)
	edgeRun(t, 0, "k1", "keys", "generate", path, "--kid", "k1")
	return path
}

func TestKeysRotateThroughTheCommandLine(t *testing.T) {
	path := edgeKeys(t)
	if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the key file is %v, %v", info, err)
	}
	old := edgeRun(t, 0, "k1.", "tmpx", "encode", "maid:550e8400-e29b-41d4-a716-446655440000")
	edgeRun(t, 1, "two keys", "keys", "generate", path, "--kid", "k1")
	edgeRun(t, 1, "only key", "keys", "remove", path, "k1")
	edgeRun(t, 0, "k2", "keys", "generate", path, "--kid", "k2")
	edgeRun(t, 0, "k2.", "tmpx", "encode", "rampid:abc")
	if shown := edgeRun(t, 0, "140f39b05a2d9de451b9b7ad2d1f4a26", "tmpx", "decode", old[:50], old[50:]+"=\n"); strings.Contains(shown, "550e8400") {
		t.Errorf("the raw token is shown unasked:\n%s", shown)
	}
	edgeRun(t, 0, "k2", "keys", "remove", path, "k1")
	edgeRun(t, 1, "no private key", "tmpx", "decode", old)

	published := edgeRun(t, 0, `"adcp_use": "tmpx-encrypt"`, "keys", "public") + edgeRun(t, 0, `"encryption_keys"`, "keys", "public", "--shape", "adagents")
	if strings.Contains(published, `"d"`) {
		t.Errorf("a private key is published:\n%s", published)
	}
}

func TestGenerateNeverOverwritesAFileThatIsNotKeys(t *testing.T) {
	t.Setenv("CAPLINE_DEV_DIR", t.TempDir())
	path := filepath.Join(t.TempDir(), "notes.txt")
	if err := os.WriteFile(path, []byte("notes"), 0o600); err != nil {
		t.Fatal(err)
	}
	edgeRun(t, 1, "not a JWK Set", "keys", "generate", path)
}

func TestCheckExplainsATagBeforeAndAfterItsMacrosAreFilled(t *testing.T) {
	edgeKeys(t)
	t.Setenv("CAPLINE_PIXEL_SECRET", "the secret of this test")
	tag := edgeRun(t, 0, "tmpx=%%PATTERN:tmp_tmpx%%", "tag", "Ads.example", "--for", "gam", "--pixel-url", "https://px.example")
	edgeRun(t, 1, "400 missing_package", "check", tag)

	tag = strings.Replace(tag, "{PACKAGE_ID}", "pkg-42", 1)
	edgeRun(t, 0, "200 context_only", "check", tag+"&imp_id=7")
	fired := strings.Replace(tag, "%%PATTERN:tmp_tmpx%%", edgeRun(t, 0, "k1.", "tmpx", "encode", "rampid:abc"), 1)
	edgeRun(t, 0, `"result": "accepted"`, "--json", "check", fired)
	edgeRun(t, 1, "403 bad_signature", "check", fired, "--pixel-secret", "another")
	edgeRun(t, 1, "400 wrong_country", "check", fired, "--countries", "de,fr")
	edgeRun(t, 1, "404", "check", strings.Replace(fired, "/imp", "/pixel", 1))
}
