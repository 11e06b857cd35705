package cli_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"example.com/capline/internal/service/dev"
	"example.com/capline/internal/testing/must"
	"example.com/capline/internal/testing/servers"
	"example.com/capline/internal/testing/testkit"
	"example.com/capline/pkg/api"
	"example.com/capline/pkg/event"
	"example.com/capline/pkg/identity"
	"example.com/capline/pkg/tmpx"
)

// shows checks that a command prints some words, however its tables space them.
func shows(t *testing.T, want string, args ...string) {
	t.Helper()
	if out := run(t, 0, "", args...); !strings.Contains(strings.Join(strings.Fields(out), " "), want) {
		t.Errorf("%v does not say %q:\n%s", args, want, out)
	}
}

func TestAPersonIsFoundAndErasedForOneStepWithoutASharedIdentity(t *testing.T) {
	stack := startExample(t)
	named, linked, further, shared := testkit.Key(1, 0), testkit.Key(2, 0), testkit.Key(3, 0), testkit.Key(4, 0)
	sets := [][]identity.Key{{named, linked}, {linked}, {linked, further}, {named, shared}}
	for stranger := range api.MaxOwnLinks {
		sets = append(sets, []identity.Key{shared, testkit.Key(100+stranger, 0)})
	}
	var events []event.Exposure
	for n, keys := range sets {
		events = append(events, event.Exposure{ID: fmt.Sprint("play-", n), At: time.Now().UnixMilli(), Package: dev.Package42, Identities: keys, Country: "DE"})
	}
	events[1].Nonce = "0102030405060708"
	testkit.Produce(t, stack.Backends, events...)
	testkit.Check(t, stack.AwaitCaughtUp(t.Context()))

	shows(t, linked.String()+" linked 3 2 1 no", "erase", named.String(), "--dry-run")
	run(t, 0, "would erase 2 identities and 4 impressions", "erase", named.String(), "--dry-run", "--with-linked")
	if lines := run(t, 0, `"nonce":"0102030405060708","country":"DE"`, "exposures", named.String(), linked.String()); strings.Count(lines, "impression_id") != 4 {
		t.Errorf("the person's exposures are:\n%s", lines)
	}
	run(t, 0, "would erase 1 identity and 33 impressions", "erase", shared.String(), "--dry-run", "--with-linked")
	shows(t, shared.String()+" linked, may be shared 33 33 32 no", "erase", named.String(), "--with-linked")
	run(t, 0, "erase 2 keys", "history")
	for key, left := range map[identity.Key]int{named: 0, linked: 0, further: 1, shared: 33} {
		run(t, 0, fmt.Sprintf(`"impressions_total": %d,`, left), "inspect", key.String(), "--json")
	}
	if status, _, remarks := capline(t, strings.Repeat("rampid:abc\n", 1001), "erase", "-", "--with-linked"); status != 1 || !strings.Contains(remarks, "up to 1,000") {
		t.Errorf("a long list gave %d: %s", status, remarks)
	}
}

func TestAPlaceholderInAnImportedTokenCountsAsNeverSent(t *testing.T) {
	stack := startExample(t)
	key := must.Get(tmpx.ReadKeyFile(stack.Settings["CAPLINE_TMPX_KEYS"])).SealingKey(time.Now())
	user, zeros := must.Get(identity.ParseToken("rampid:abc")), identity.Token{Type: identity.MAID, Bytes: make([]byte, 16)}
	text := "time,seller,pkg,tmpx,imp_id\n"
	for n, tokens := range [][]identity.Token{{zeros, user}, {zeros}} {
		text += fmt.Sprintf("%d,seller-a.example,pkg-42,%s,play-%d\n", time.Now().Unix(), must.Get(key.Seal(tmpx.NewPlaintext(time.Now(), "US", tokens...))), n)
	}
	run(t, 0, "imported", "import", servers.WriteFile(t, "plays.csv", text))
	testkit.Check(t, stack.AwaitCaughtUp(t.Context()))
	shows(t, "impressions 2 1 of them context-only", "report", "campaign:42")
	shows(t, "identities reached 1", "report", "campaign:42")
}
