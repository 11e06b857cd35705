package cli_test

import "testing"

func TestAnIdentityIsBlockedListedAndUnblocked(t *testing.T) {
	seenThrice(t)
	run(t, 0, "No identity is blocked", "blocks")
	run(t, 0, "blocked 1 key, and removed 3 impressions", "block", "rampid:abc", "--wait")
	run(t, 0, "an operator's decision", "blocks")
	run(t, 0, "block 1 key", "history")
	run(t, 0, "has been blocked since", "inspect", "rampid:abc")
	run(t, 0, "never blocked automatically again", "unblock", "rampid:abc")
	run(t, 0, "unchanged: not blocked", "unblock", "rampid:abc")
	run(t, 0, "erased 1 identity (2 keys) and 0 impressions", "erase", "hashed_email:sam@example.com")

	const own = "publisher_first_party:1001"
	for _, command := range [][]string{{"inspect", own}, {"erase", own}, {"block", own}, {"unblock", own}, {"tmpx", "encode", own}} {
		run(t, 1, "add --seller", command...)
		run(t, 0, "", append(command, "--seller", "seller-a.example")...)
	}
}
