package cli_test

import (
	"strings"
	"testing"
)

func TestCheckExplainsATagBeforeAndAfterItsMacrosAreFilled(t *testing.T) {
	useNewKeys(t)
	t.Setenv("CAPLINE_PIXEL_SECRET", "the secret of this test")
	tag := run(t, 0, "tmpx=%%PATTERN:tmp_tmpx%%", "tag", "Ads.example", "--for", "gam", "--pixel-url", "https://px.example")
	run(t, 1, "400 missing_package", "check", tag)

	tag = strings.Replace(tag, "{PACKAGE_ID}", "pkg-42", 1)
	run(t, 0, "200 context_only", "check", tag+"&imp_id=7")
	fired := strings.Replace(tag, "%%PATTERN:tmp_tmpx%%", run(t, 0, "k1.", "tmpx", "encode", "rampid:abc"), 1)
	run(t, 0, `"result": "accepted"`, "--json", "check", fired)
	run(t, 1, "403 bad_signature", "check", fired, "--pixel-secret", "the secret of another")
	run(t, 1, "400 wrong_country", "check", fired, "--countries", "de,fr")
	run(t, 1, "404", "check", strings.Replace(fired, "/imp", "/pixel", 1))
}
