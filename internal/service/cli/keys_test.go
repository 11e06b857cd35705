package cli_test

import (
	"os"
	"strings"
	"testing"

	"example.com/capline/internal/testing/servers"
)

func TestKeysRotateThroughTheCommandLine(t *testing.T) {
	path := useNewKeys(t)
	if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the key file is %v, %v", info, err)
	}
	old := run(t, 0, "k1.", "tmpx", "encode", "maid:550e8400-e29b-41d4-a716-446655440000")
	run(t, 1, "two keys", "keys", "generate", path, "--kid", "k1")
	run(t, 1, "only key", "keys", "remove", path, "k1")
	run(t, 0, "k2", "keys", "generate", path, "--kid", "k2")
	run(t, 0, "k2.", "tmpx", "encode", "rampid:abc")
	if shown := run(t, 0, "140f39b05a2d9de451b9b7ad2d1f4a26", "tmpx", "decode", "--", old[:50], old[50:]+"=\n"); strings.Contains(shown, "550e8400") {
		t.Errorf("the raw token is shown unasked:\n%s", shown)
	}
	run(t, 0, "k2", "keys", "remove", path, "k1")
	run(t, 1, "no private key", "tmpx", "decode", old)

	published := run(t, 0, `"adcp_use": "tmpx-encrypt"`, "keys", "public") + run(t, 0, `"encryption_keys"`, "keys", "public", "--shape", "adagents")
	if strings.Contains(published, `"d"`) {
		t.Errorf("a private key is published:\n%s", published)
	}
}

func TestGenerateNeverOverwritesAFileThatIsNotKeys(t *testing.T) {
	t.Setenv("CAPLINE_DEV_DIR", t.TempDir())
	path := servers.WriteFile(t, "notes.txt", "notes")
	run(t, 1, "not a JWK Set", "keys", "generate", path)
}
