//go:build integration

package promise

import (
	"strings"
	"testing"
	"time"

	"example.com/capline/internal/testing/servers"
	"example.com/capline/pkg/catalog"
)

func (c *campaign) first() catalog.Ref { return catalog.Ref{Seller: c.sellers[0], ID: "pkg-0"} }

func TestWithoutTheLogsOnlyThePackagesThatNeedThemAreWithheld(t *testing.T) {
	logs, caps := servers.StartValkey(t, servers.ValkeyOptions{}), servers.StartValkey(t, servers.ValkeyOptions{})
	r := start(t, logs.Settings(), caps.Settings().ForCapState())
	plain, strict := r.campaign(t, fiveAtMost, 1, 1), r.campaign(t, withBoth(fiveAtMost), 1, 10)
	expect := func(match *servers.Program, counts bool) {
		t.Helper()
		awaitOffered(t, r.visitor(match), plain.first(), true)
		awaitOffered(t, r.visitor(match), strict.first(), counts)
	}
	who := newPerson()
	strict.visit(who, 5)

	unset := servers.StartProgram(t, servers.Merge(r.Settings, servers.Settings{"CAPLINE_VALKEY_URL": ""}), "identity-match")
	if expect(unset, false); !strings.Contains(unset.Log(), "CAPLINE_VALKEY_URL is not set") {
		t.Errorf("it does not say what is missing:\n%s", unset.Log())
	}

	logs.Freeze()
	expect(r.IdentityMatch, false)
	late := servers.StartProgram(t, r.Settings, "identity-match")
	expect(late, false)
	logs.Thaw()
	expect(r.IdentityMatch, true)
	expect(late, true)

	// Without a worker, the restore cannot end.
	r.ExposureWorker.Stop()
	logs.Do("FLUSHALL")
	awaitOffered(t, r.matchers[0], strict.first(), false)
	r.ExposureWorker.Start()
	expect(r.IdentityMatch, true)
	if strict.visit(who, 10); strict.served.Load() != 5 {
		t.Errorf("%d were served in all", strict.served.Load())
	}
}

func TestCountingUsesTheDeploymentsReplayWindow(t *testing.T) {
	r := start(t, servers.Valkey(t), servers.Settings{"CAPLINE_REPLAY_WINDOW": "1s"})
	c, who := r.campaign(t, withBoth(fiveAtMost), 1, 2), newPerson()
	serve := c.ask(c.sellers[0], who)
	serve(2)
	time.Sleep(1100 * time.Millisecond) // The token's window must pass.
	serve(2)
	c.awaitCounted()
	c.served.Store(0)
	for range 3 {
		c.visit(who, 2)
	}
	if got := c.served.Load(); got != 3 {
		t.Errorf("after two impressions and two with a reused token, %d more were served", got)
	}
}
