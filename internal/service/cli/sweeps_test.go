package cli_test

import (
	"strings"
	"testing"
)

func TestWaitReturnsOnceAChangeHasCappedOrFreed(t *testing.T) {
	expectEligible := seenThrice(t)
	run(t, 0, "swept: 1 user, 1 entry raised or created", "policy", "put", "campaign:42", "--max", "3", "--window", "7d", "--wait")
	expectEligible(false)
	run(t, 0, "is paused", "policy", "pause", "campaign:42", "--wait")
	expectEligible(true)
	run(t, 0, "is active", "policy", "resume", "campaign:42")
	run(t, 0, "cap state follows the catalog (revision 4)", "sweeps", "--wait")
	expectEligible(false)
	run(t, 0, "1 user, 0 entries missing", "reeval", "--all", "--dry-run")
	run(t, 0, "repaired: 1 user, 0 entries", "reeval", "--all")

	run(t, 1, "identity 1: give each identity by itself", "erase", "rampid:abc,id5:def")
	run(t, 1, "identity 2: give each identity by itself", "erase", "id5:def", "rampid:abc\u200b")
	if status, out, remarks := capline(t, "\ufefframpid:abc\r\n\r\nid5:def\r\n", "erase", "-"); status != 0 || !strings.Contains(out, "erased 2 identities") {
		t.Errorf("status %d: %s%s", status, out, remarks)
	}
	expectEligible(true)
}
