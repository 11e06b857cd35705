//go:build integration

package console_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"example.com/capline/internal/ops/catalogfile"
	"example.com/capline/internal/service/dev"
	"example.com/capline/internal/support/trustedmatch"
	"example.com/capline/internal/testing/must"
	"example.com/capline/internal/testing/testkit"
	"example.com/capline/pkg/adminclient"
	"example.com/capline/pkg/api"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/policy"
)

// deployment is a stack, and a tab that is signed in to its console.
type deployment struct {
	*tab
	stack *dev.Stack
	api   *adminclient.Client
}

func signIn(t *testing.T, settings ...map[string]string) deployment {
	stack := testkit.Start(t, settings...)
	api := must.Get(adminclient.New(adminclient.Config{URL: stack.Settings[dev.AdminURL], Token: stack.Settings[dev.AdminToken]}))
	d := deployment{openTab(t, stack.Settings[dev.AdminURL]), stack, api}
	d.enter("token", stack.Settings[dev.AdminToken]+kb.Enter)
	d.see("Pixels a second")
	return d
}

// serve registers a package under campaign:42, which allows five a week, and shows it to user n of users n times.
func (d deployment) serve(ref catalog.Ref, users int) {
	ctx, visitor := d.t.Context(), d.stack.Visitor()
	must.Get(d.api.PutPolicy(ctx, "campaign:42", policy.Policy{Max: 5, Window: must.Get(policy.ParseWindow("7d"))}))
	must.Get(d.api.PutPackage(ctx, catalog.Package{Ref: ref, Labels: []policy.Label{"campaign:42"}}))
	for n := 1; n <= users; n++ {
		token := must.Get(visitor.Match(ctx, ref.Seller, []trustedmatch.Identity{{Type: "rampid", Token: fmt.Sprint("user", n)}})).Chunks
		for i := range n {
			if err := visitor.Fire(ctx, ref, fmt.Sprint(n, "-", i), token); err != nil {
				d.t.Fatal(err)
			}
		}
	}
	if err := d.stack.AwaitCaughtUp(ctx); err != nil {
		d.t.Fatal(err)
	}
}

func TestOnlyTheAdminTokenSignsIn(t *testing.T) {
	d := signIn(t)
	d.do(chromedp.Reload())
	d.press("Sign out")
	d.enter("token", "a guess"+kb.Enter)
	d.see("not this deployment's admin token")
	d.fits("sign-in")
	d.await(`sessionStorage.length + localStorage.length === 0 && document.cookie === "" && document.querySelector("nav").hidden`)
}

func TestAnEmptyDeploymentSaysWhatToDoNext(t *testing.T) {
	d := signIn(t, map[string]string{"CAPLINE_INGEST_METRICS": strings.TrimPrefix(otherSite(t), "http://")})
	d.see("No pixels in the last minutes", "does not serve ingest's metrics", "A sweep updates")
	d.fits("overview-empty")
	d.press("Packages")
	d.see("No packages yet")
	d.press("Report")
	d.enter("fcap_key", "campaign:7"+kb.Enter)
	d.see("no package has ever had it")
	d.press("Inspect")
	d.enter("identities", "abc"+kb.Enter)
	d.see("Identities: an identity is written as type:token")
	d.enter("identities", "rampid:abc"+kb.Enter)
	d.see("No impressions are remembered")

	d.press("Overview")
	if err := d.stack.Close(); err != nil {
		t.Fatal(err)
	}
	d.see("The management API does not answer")
}

func TestAPolicyIsSavedOnlyAfterItsPreview(t *testing.T) {
	d := signIn(t)
	d.serve(dev.Package42, 7)
	d.press("Policies")
	d.see("campaign:42 5 per 7d")
	d.press("Edit campaign:42")
	d.enter("window", "90"+kb.Enter)
	d.see("Window: a window of 90 days needs")
	d.enter("window", "7")
	d.enter("max_impression_count", "3"+kb.Enter)
	d.see("This replaces 5 per 7d with 3 per 7d", "Newly capped 2", "Save policy")
	// Any edit takes the preview back, so this Enter previews again.
	d.enter("max_impression_count", "2"+kb.Enter)
	d.see("Newly capped 3 Freed 0")
	d.fits("editor")
	if got := must.Get(d.api.Policy(t.Context(), "campaign:42")); got.Max != 5 {
		t.Errorf("the maximum is %d before it is saved", got.Max)
	}
	d.press("Save policy")
	d.see("Saved campaign:42", "2 per 7d")
	d.fits("policies")
	must.Get(d.api.AwaitSweep(t.Context(), d.stack.Catalog.Snapshot().Revision(), nil))

	d.press("Edit campaign:42")
	d.press("Delete…")
	d.see("Freed 6")
	d.press("Delete policy")
	d.see("Deleted campaign:42", "No policies yet")
}

func TestOpeningAndSavingAPolicyLosesNoneOfIt(t *testing.T) {
	d := signIn(t)
	text := catalogfile.Text{
		"max_impression_count": "9", "window": "campaign", "suppress": "90s", "time_zone": "Asia/Tokyo",
		"starts_at": "2027-03-01", "ends_at": "2027-03-20 12:30:15", "active": "false", "per": "devices", "strict": "true",
	}
	must.Get(d.api.PutPolicy(t.Context(), "a:b", must.Get(text.Policy())))
	d.press("Policies")
	d.see("a:b")
	d.press("Edit a:b")
	d.press("Preview")
	d.see("Save policy")
	d.fits("editor-campaign")
	d.press("Save policy")
	d.see("a:b was already so")
}

func TestANewPolicyCountsForAPersonAndCanBeMadeStrict(t *testing.T) {
	d := signIn(t)
	d.press("Policies")
	d.press("New policy")
	d.enter("fcap_key", "a:b")
	d.enter("max_impression_count", "3"+kb.Enter)
	d.see("This creates 3 per 1d, for individuals.", "only with Capline's identity-match")
	d.await(`(document.querySelector("[name=strict]").click(), true)`)
	d.press("Preview")
	d.see("This creates 3 per 1d, for individuals, strict.", "Save policy")
	d.fits("editor-new")
	d.press("Save policy")
	d.see("Saved a:b", "3 per 1d, for individuals, strict")
}

func TestPackagesAreMadeSearchedAndPaged(t *testing.T) {
	d := signIn(t)
	var file api.File
	for i := range 60 {
		file.Packages = append(file.Packages, catalog.Package{Ref: catalog.Ref{Seller: "https://a.example/", ID: catalog.PackageID(fmt.Sprint("pkg-", 100+i))}})
	}
	must.Get(d.api.Apply(t.Context(), file, adminclient.ApplyOptions{}))
	d.press("Packages")
	d.see("pkg-149")
	d.press("Next")
	d.see("pkg-159", "Previous")
	d.press("New package")
	d.enter("seller_agent_url", "B.example")
	d.enter("package_id", "007")
	d.enter("fcap_keys", "campaign:42, advertiser:13")
	d.enter("play_window", "4")
	d.fits("package-form")
	d.press("Preview")
	d.see("This creates a package with campaign:42 advertiser:13, play window 4h", "Save package")
	d.press("Save package")
	d.see("Saved 007")
	d.enter("q", "ADVERT")
	d.await(`document.querySelectorAll("tbody tr").length === 1`)
	d.see("007 https://b.example/ campaign:42 advertiser:13 4 hours Active")
	d.fits("packages")
}

func TestTrafficShowsInTheOverviewTheReportAndAnInspection(t *testing.T) {
	d := signIn(t)
	// The name must show as it is, and load nothing.
	ref := catalog.Ref{Seller: dev.Package42.Seller, ID: `<img src=x onerror="alert(1)">&amp;` + catalog.PackageID(strings.Repeat("w", 60))}
	d.serve(ref, 7)
	if err := d.stack.Visitor().Fire(t.Context(), ref, "broken", []trustedmatch.Chunk{{Value: "nokey.AAAA"}}); err == nil {
		t.Fatal("a broken token was accepted")
	}
	d.see("https://seller-a.example/ 1 1", "Done")
	d.await(`document.querySelector(".plot .first") && document.querySelector(".plot .second")`)
	d.fits("overview")

	d.press("Report")
	d.see("campaign:42")
	d.press("campaign:42")
	d.see("Impressions 28", "People reached 7 7 identities", "Capped now 3", string(ref.ID))
	d.fits("report")

	d.press("Inspect")
	d.enter("identities", "rampid:user6"+kb.Enter)
	d.see("campaign:42 Capped 6 seen; the limit is 5 per 7d", "Lifts", string(ref.ID))
	d.await(`document.querySelector(".timeline .counts").innerText === "6" && !document.querySelector("main img") && !location.href.includes("user6")`)
	d.fits("inspect")
}

func TestATagIsBuiltAndChecked(t *testing.T) {
	d := signIn(t)
	d.press("Pixel")
	d.see("Build a tag")
	d.enter("seller_agent_url", "seller-a.example")
	d.enter("package_id", "pkg-42"+kb.Enter)
	d.see("The catalog has no such package", "Copy")
	tag := evaluate[string](d.tab, `document.querySelector("[name=tag]").value`)
	d.enter("url", strings.Replace(tag, "pkg-42", "pkg-43", 1))
	d.press("Check")
	d.see("403 bad_signature")
	d.enter("url", tag+"&imp_id=7")
	d.press("Check")
	d.see("200 context_only", "Impression 7")
	d.fits("pixel")
}

// otherSite serves a blank page from another origin.
func otherSite(t *testing.T) string {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<!doctype html><title>Other</title>") }))
	t.Cleanup(site.Close)
	return site.URL
}

func TestAnotherSiteCannotActForSomeoneWhoIsSignedIn(t *testing.T) {
	d := signIn(t)
	d.do(chromedp.Navigate(otherSite(t)))
	evaluate[string](d.tab, `fetch(%q, {method: "POST", mode: "no-cors", credentials: "include"}).then(r => r.type)`, d.stack.Settings[dev.AdminURL]+"/v1/repair")
	if history := must.Get(d.api.History(t.Context(), adminclient.HistoryFilter{})); len(history.Changes) > 0 {
		t.Errorf("the other site made %+v", history.Changes)
	}
}

func TestAMistypedPackageShowsInTheOverviewTheReportAndACheck(t *testing.T) {
	d := signIn(t)
	d.serve(dev.Package42, 3)
	typo := catalog.Ref{Seller: dev.Package42.Seller, ID: "<b>pkg-42"}
	testkit.Check(t, d.stack.Visitor().Fire(t.Context(), typo, "1", nil))
	testkit.Check(t, d.stack.Visitor().Fire(t.Context(), catalog.Ref{Seller: "https://www.seller-a.example/", ID: "pkg-42"}, "1", nil))
	d.see("https://seller-a.example/ 7 0 0 1 (14%) 1 (14%)", "<b>pkg-42 https://seller-a.example/ pkg-42 1", "not registered 1")
	d.fits("tallies")
	d.press("Report")
	d.enter("fcap_key", "campaign:42"+kb.Enter)
	d.see("Frequency", "https://seller-a.example/ 7 0 0 1 (14%) 1 (14%)")
	d.fits("report-tallies")
	d.press("Pixel")
	d.see("Check a pixel")
	d.enter("url", "/imp?seller=seller-a.example&imp_id=1&tmpx={TMPX}&pkg=<b>pkg-42&sig="+d.stack.Visitor().Signatures.Sign(typo))
	d.press("Check")
	d.see("did you mean pkg-42?", "tmpx holds {TMPX}")
	d.fits("check")
}
