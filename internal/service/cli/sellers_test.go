package cli_test

import (
	"strings"
	"testing"
	"time"

	"example.com/capline/internal/service/dev"
	"example.com/capline/internal/support/trustedmatch"
	"example.com/capline/internal/testing/must"
	"example.com/capline/internal/testing/testkit"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/event"
	"example.com/capline/pkg/identity"
	"example.com/capline/pkg/tmpx"
)

func TestEachPixelThatWouldNotCountIsExplainedAndThenFound(t *testing.T) {
	stack := startExample(t)
	key := must.Get(tmpx.ReadKeyFile(stack.Settings["CAPLINE_TMPX_KEYS"])).Keys()[0]
	user := must.Get(identity.ParseToken("rampid:abc"))
	plain := tmpx.NewPlaintext(time.Now().Add(-time.Hour), "US", user)
	token, keys := must.Get(key.Seal(plain)), identity.Resolver{}.Keys(user)
	check := func(status int, want, seller, pkg, token string, more ...string) {
		t.Helper()
		tag := strings.NewReplacer("{TMPX}", token, "{IMPRESSION_ID}", "1").Replace(run(t, 0, "/imp", "tag", seller, pkg))
		run(t, status, want, append([]string{"check", tag}, more...)...)
	}
	const a = "seller-a.example"
	check(0, "it counts toward caps on", a, "pkg-42", token)
	check(0, "were not looked at", a, "pkg-42", token, "--admin-token", "not the token of this stack")
	check(0, "tmpx holds {TMPX}", a, "pkg-42", "%7BTMPX%7D")
	check(0, "did you mean pkg-42?", a, "PGK-42", token)
	check(0, "did you mean the seller https://seller-a.example/?", "www."+a, "pkg-42", token)
	run(t, 0, "created", "package", "put", a, "loose", "campaign:none", "--paused")
	check(0, "no policy is in force", a, "loose", token)
	check(0, "the package is paused", a, "loose", token)

	old := must.Get(key.Seal(tmpx.NewPlaintext(time.Now().Add(-48*time.Hour), "US", user)))
	run(t, 0, "created", "package", "put", a, "podcast", "campaign:42", "--play-window", "3d")
	check(1, "400 expired_token", a, "pkg-42", old)
	check(0, "it counts toward caps on campaign:42", a, "podcast", old)
	rows := "time,seller,pkg,tmpx\n" + time.Now().Format(time.RFC3339) + "," + a + ",podcast," + old + "\n"
	if status, out, remarks := capline(t, rows, "import", "-"); status != 0 {
		t.Errorf("the import of a late play: %s%s", out, remarks)
	}

	first := event.Exposure{ID: "0", At: plain.Created.UnixMilli(), Package: dev.Package42, Identities: keys, Nonce: event.NewNonce(plain.Nonce)}
	testkit.Produce(t, stack.Backends, first)
	testkit.Check(t, stack.AwaitCaughtUp(t.Context()))
	check(0, "its token is reused", a, "pkg-42", token)
	check(0, "it counts toward caps", a, "podcast", token)
	late, typo := first, first
	late.ID, late.At, typo.Package.ID = "1", time.Now().UnixMilli(), "pgk-42"
	stranger := first
	stranger.Package.Seller = "https://stranger.example/"
	testkit.Produce(t, stack.Backends, late, typo, stranger)
	testkit.Check(t, stack.AwaitCaughtUp(t.Context()))
	check(0, "it is a duplicate", a, "pkg-42", token)
	run(t, 0, "A reused token kept 1 impression", "inspect", "rampid:abc")

	must.Get(stack.Visitor().Match(t.Context(), dev.Package42.Seller, []trustedmatch.Identity{{Type: "id5", Token: "0"}}))
	stack.Tallies.Close()
	run(t, 0, "1 id5", "sellers")
	run(t, 0, "\nunknown ", "sellers")
	run(t, 0, "pgk-42", "sellers", a)
	run(t, 0, "https://seller-a.example/ pkg-42", "sellers")
	run(t, 0, `"reused_tokens": 1`, "--json", "report", "campaign:42")
	run(t, 0, "REUSED TOKENS", "report", "campaign:42")
	run(t, 0, "no events", "sellers", "--to", "2020-01-01")

	testkit.Change(t, stack.Backends, catalog.Change{Kind: catalog.Block, Identities: keys})
	check(0, "each of its identities is blocked", a, "pkg-42", token)
}
