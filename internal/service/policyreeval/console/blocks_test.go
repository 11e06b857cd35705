//go:build integration

package console_test

import (
	"testing"

	"github.com/chromedp/chromedp/kb"
)

func TestAnIdentityIsBlockedAndUnblocked(t *testing.T) {
	d := signIn(t)
	d.press("Blocks")
	d.see("No identity is blocked")
	d.await(`document.querySelector("[name=agreed]").checked = true`)
	d.enter("identities", "publisher_first_party:1001"+kb.Enter)
	d.see("Seller: a publisher_first_party id needs its seller")
	d.enter("seller_agent_url", "seller-a.example"+kb.Enter)
	d.see("Blocked 1 key, and removed 0 impressions.", "An operator's decision")
	d.fits("blocks")
	d.press("Unblock")
	d.see("never blocked automatically again", "No identity is blocked")

	d.press("History")
	d.see("unblock 1 key", "block 1 key An operator's decision")
	d.fits("history")
}
