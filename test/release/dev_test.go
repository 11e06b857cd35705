package release

import (
	"net/http"
	"testing"
	"time"

	"example.com/capline/internal/service/dev"
	"example.com/capline/internal/testing/oracle"
	"example.com/capline/internal/testing/testkit"
)

func startReleasedFolder(t *testing.T) *dev.Stack {
	t.Helper()
	return testkit.StartIn(t, dev.Folder(releasedFolder(t)), map[string]string{"CAPLINE_RETENTION": "3650d", "CAPLINE_MAX_TOKEN_AGE": "1000000h"})
}

func TestTheDevFolderKeepsItsCatalogSecretsAndKey(t *testing.T) {
	stack := startReleasedFolder(t)
	expect(t, "the revision", stack.Catalog.Snapshot().Revision(), 16)
	expect(t, "the admin token", stack.Settings["CAPLINE_ADMIN_TOKEN"], "ZDGWNUGNLFUMLZSMCJMJ7VMAAZSATRZXY6P4INR6WKOG2OLNV7AX")
	expect(t, "the match token", stack.Settings["CAPLINE_MATCH_TOKEN"], "ULZXCDVXO3FOHDDCP5EWRSS5J466UCRTDLIWHPP3CWTPGD4AZKXH")

	answer, err := http.Get(stack.Settings["CAPLINE_PIXEL_URL"] + releasedPixel(t, "after-the-upgrade"))
	testkit.Check(t, err)
	defer answer.Body.Close()
	expect(t, "the answer to a pixel that the release signed and sealed", answer.Header.Get("Capline-Result"), "accepted")
}

func TestTheDevFolderGivesItsCapsAgain(t *testing.T) {
	if time.Until(campaignEnd) < time.Hour {
		t.Skip("the campaign is over, and its impressions are as old as the longest retention")
	}
	stack := startReleasedFolder(t)
	testkit.Check(t, stack.AwaitCaughtUp(t.Context()))
	stored, err := oracle.Stored(t.Context(), stack.Caps)
	testkit.Check(t, err)
	testkit.Check(t, releasedCaps().Compare(stored, time.Now().Add(time.Second)))
}
