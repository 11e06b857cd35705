package admin_test

import (
	"fmt"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"go.uber.org/zap"

	"example.com/capline/internal/service/policyreeval/admin"
	"example.com/capline/internal/testing/must"
	"example.com/capline/pkg/adminclient"
	"example.com/capline/pkg/api"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/policy"
	"example.com/capline/pkg/seller"
)

const (
	fiveADay   = `{"window":{"interval":1,"unit":"days"},"max_impression_count":5}`
	onePackage = `{"seller_agent_url":"HTTPS://Seller.example:443","package_id":"pkg/1 &é","fcap_keys":["campaign:42","advertiser:13"]}`
	itsQuery   = "/v1/packages?seller_agent_url=seller.example&package_id=pkg%2F1+%26%C3%A9"
)

func TestAPolicyIsPutReadAndDeleted(t *testing.T) {
	server := startAPI(t)
	server.expect("PUT /v1/policies/campaign:42", fiveADay, 200, `{"revision":1,"changed":true}`)
	read := server.expect("GET /v1/policies/campaign:42", "", 200, `"max_impression_count":5,"window":{"interval":1,"unit":"days"},"active":true`)
	server.expect("PUT /v1/policies/campaign:42", read, 200, `{"revision":1,"changed":false}`)
	server.expect("PUT /v1/policies/campaign:42", "\ufeff"+`{"suppress":{"interval":30,"unit":"minutes"},"active":false}`, 200, `"revision":2`)
	server.expect("GET /v1/policies", "", 200, `[{"fcap_key":"campaign:42","suppress":{"interval":30,"unit":"minutes"},"active":false}]`)
	server.expect("DELETE /v1/policies/campaign:42", "", 200, `"revision":3`)
	server.expect("GET /v1/policies/campaign:42", "", 404, "has no policy")
	server.expect("DELETE /v1/policies/campaign:42", "", 404, "has no policy")
}

func TestAPackageIsFoundByAnySpellingOfItsSeller(t *testing.T) {
	server := startAPI(t)
	server.expect("PUT /v1/packages", onePackage, 200, `"changed":true`)
	server.expect("PUT /v1/packages", strings.Replace(onePackage, `"campaign:42","advertiser:13"`, `"advertiser:13","campaign:42"`, 1), 200, `"changed":false`)
	server.expect("GET "+itsQuery, "", 200, `"seller_agent_url":"https://seller.example/"`)
	server.expect("PUT /v1/packages", strings.Replace(onePackage, `["campaign:42","advertiser:13"]`, "null", 1), 200, `"changed":true`)
	server.expect("GET "+itsQuery, "", 200, `"fcap_keys":[]`)
	server.expect("DELETE "+itsQuery, "", 200, `"revision":3`)
	server.expect("GET "+itsQuery, "", 404, `"field":"package_id"`)
}

func TestABadRequestNamesItsFieldAndChangesNothing(t *testing.T) {
	server := startAPI(t)
	policyWith := func(fields string) string { return `{"window":{"interval":1,"unit":"days"},` + fields + "}" }
	packageWith := func(old, now string) string { return strings.Replace(onePackage, old, now, 1) }
	const putPolicy, putPackage = "PUT /v1/policies/campaign:42", "PUT /v1/packages"
	for _, c := range []struct{ request, body, field, cause string }{
		{"PUT /v1/policies/campaign", fiveADay, "fcap_key", "two or more segments"},
		{putPolicy, "", "", "empty"},
		{putPolicy, "[]", "", "JSON object"},
		{putPolicy, fiveADay + "}", "", "not JSON"},
		{putPolicy, policyWith(`"max_impressions":5`), "max_impressions", "max_impression_count"},
		{putPolicy, policyWith(`"max_impression_count":5,"Active":false`), "Active", "not a field"},
		{putPolicy, policyWith(`"max_impression_count":5,"max_impression_count":6`), "max_impression_count", "twice"},
		{putPolicy, policyWith(`"max_impression_count":"5"`), "max_impression_count", "whole number"},
		{putPolicy, policyWith(`"max_impression_count":10001`), "max_impression_count", "10000"},
		{putPolicy, policyWith(`"max_impression_count":0,"suppress":{"interval":1,"unit":"hours"}`), "max_impression_count", "not 0"},
		{putPolicy, policyWith(`"max_impression_count":5,"active":"no"`), "active", "true or false"},
		{putPolicy, policyWith(`"max_impression_count":5,"starts_at":"today"`), "starts_at", "RFC 3339"},
		{putPolicy, policyWith(`"max_impression_count":5,"time_zone":"Berlin"`), "time_zone", "IANA"},
		{putPolicy, policyWith(`"max_impression_count":5,"fcap_key":"campaign:43"`), "fcap_key", "path"},
		{putPolicy, `{"window":"7d"}`, "window", "interval, unit"},
		{putPolicy, `{"window":{"intervall":1}}`, "window.intervall", "interval, unit"},
		{putPolicy, `{"window":{"interval":3,"unit":"months"},"max_impression_count":5}`, "window", "CAPLINE_RETENTION"},
		{putPolicy + "?dry_run=true", fiveADay, "dry_run", "no parameters"},
		{putPackage, packageWith("HTTPS", "ftp"), "seller_agent_url", "https://"},
		{putPackage, packageWith(`"pkg/1 &é"`, "7"), "package_id", "string"},
		{putPackage, packageWith(`"advertiser:13"`, "13"), "fcap_keys[1]", "string"},
		{putPackage, packageWith(`["campaign:42","advertiser:13"]`, `"campaign:42"`), "fcap_keys", "list"},
		{putPackage, packageWith(`,"fcap_keys":["campaign:42","advertiser:13"]`, ""), "fcap_keys", "missing"},
		{putPackage, packageWith(`"campaign:42",`, strings.Repeat(`"a:b",`, catalog.MaxLabels)), "fcap_keys", "at most 64"},
		{"DELETE /v1/packages?package_id=1", "", "seller_agent_url", "empty"},
		{"GET /v1/packages?limit=10001", "", "limit", "10000"},
		{"GET /v1/packages?after=pkg-1", "", "after", "earlier page"},
		{"POST /v1/catalog?dryrun=true", `{"packages":[` + onePackage + `]}`, "dryrun", "dry_run"},
		{"POST /v1/catalog?prune=true", `{}`, "prune", "every policy"},
		{"POST /v1/catalog", `{"version":2}`, "version", "version 1"},
		{"POST /v1/catalog", `{"packages":[` + onePackage + "," + onePackage + `]}`, "packages[1].package_id", "already listed"},
	} {
		answer := server.expect(c.request, c.body, 400, c.cause)
		if named := strings.Contains(answer, `"field":"`+c.field+`"`); named != (c.field != "") {
			t.Errorf("%s %s: %s does not name the field %q", c.request, c.body, answer, c.field)
		}
	}
	server.expect(putPolicy, fiveADay+strings.Repeat(" ", admin.MaxBody), 413, "larger than")
	server.expect("POST /v1/packages", onePackage, 405, "GET, PUT, DELETE")
	server.expect("GET /v1/polices", "", 404, "no such path")
	server.expect("GET /v1/history", "", 200, `{"revision":0,"changes":[]}`)
}

func TestEveryRouteNeedsAToken(t *testing.T) {
	server := startAPI(t)
	for _, route := range server.server.Routes() {
		server.expectWith("wrong", regexp.MustCompile(`{\w+}`).ReplaceAllString(route, "a:b"), "", 401, "CAPLINE_ADMIN_TOKEN")
	}
	server.expectWith("the token before it", "GET /v1/policies", "", 200, "policies")
	if _, err := admin.New(admin.Config{Token: " ", ExtraTokens: []string{"the token before it"}}, admin.Dependencies{}, zap.NewNop(), nil); err == nil {
		t.Error("a server starts without its token")
	}
}

func TestTheOpenAPIDocumentHasExactlyTheRoutes(t *testing.T) {
	server := startAPI(t)
	var documented []string
	for path, item := range server.spec.Paths.Map() {
		for method := range item.Operations() {
			documented = append(documented, method+" "+path)
		}
	}
	if slices.Sort(documented); !slices.Equal(documented, server.server.Routes()) {
		t.Errorf("documented: %q\nserved: %q", documented, server.server.Routes())
	}
}

func TestASecondInstanceSeesEveryAcknowledgedChange(t *testing.T) {
	writer := startAPI(t)
	reader := startInstance(t, writer.kafka)
	for most := 1; most <= 30; most++ {
		must.Get(writer.PutPolicy(t.Context(), "a:b", policy.Policy{Max: most, Window: must.Get(policy.ParseWindow("1d"))}))
		if got := must.Get(reader.Policy(t.Context(), "a:b")); got.Max != most {
			t.Fatalf("read %d after writing %d", got.Max, most)
		}
		writer, reader = reader, writer
	}
}

func catalogOf(packages int) api.File {
	var file api.File
	for i := range packages {
		label := policy.Label(fmt.Sprintf("campaign:%d", i/10))
		if i%10 == 0 {
			file.Policies = append(file.Policies, api.Policy{Label: label, Policy: policy.Policy{Max: 3, Window: policy.Window{Interval: 1, Unit: policy.Days}}})
		}
		ref := catalog.Ref{Seller: seller.URL(fmt.Sprintf("https://s%d.example/", i%3)), ID: catalog.PackageID(fmt.Sprintf("Pkg %d", i))}
		file.Packages = append(file.Packages, catalog.Package{Ref: ref, Labels: []policy.Label{label, "advertiser:1"}})
	}
	return file
}

func TestPagesHoldEachEntryOnce(t *testing.T) {
	server := startAPI(t)
	must.Get(server.Apply(t.Context(), catalogOf(60), adminclient.ApplyOptions{}))
	for list, want := range map[string]int{
		"policies?": 6, "policies?q=N:5": 1, "packages?": 60, "packages?seller_agent_url=s1.example": 20,
		"packages?fcap_key=campaign:2": 10, "packages?q=pkg+5": 11, "packages?seller_agent_url=s9.example": 0,
	} {
		var names []string
		for after := ""; ; {
			page := server.expect("GET /v1/"+list+"&limit=4&after="+after, "", 200, fmt.Sprintf(`"total":%d`, want))
			names = append(names, regexp.MustCompile(`"(fcap_key|package_id)":"[^"]*"`).FindAllString(page, -1)...)
			next := regexp.MustCompile(`"next":"([^"]*)"`).FindStringSubmatch(page)
			if next == nil {
				break
			}
			after = next[1]
		}
		if distinct := slices.Compact(slices.Sorted(slices.Values(names))); len(names) != want || len(distinct) != want {
			t.Errorf("%s lists %q, want %d", list, names, want)
		}
	}
}

func TestApplyWritesOnlyDifferencesAndDeletesOnlyWithPrune(t *testing.T) {
	server := startAPI(t)
	must.Get(server.Apply(t.Context(), catalogOf(20), adminclient.ApplyOptions{}))
	smaller := catalogOf(10)
	smaller.Policies[0].Max = 2
	for _, step := range []struct {
		options         adminclient.ApplyOptions
		revision        catalog.Revision
		edits, unlisted int
	}{
		{adminclient.ApplyOptions{Prune: true, DryRun: true}, 22, 12, 0},
		{adminclient.ApplyOptions{}, 23, 1, 11},
		{adminclient.ApplyOptions{}, 23, 0, 11},
		{adminclient.ApplyOptions{Prune: true}, 34, 11, 0},
	} {
		got := must.Get(server.Apply(t.Context(), smaller, step.options))
		if got.Revision != step.revision || len(got.Edits) != step.edits || got.Unlisted != step.unlisted {
			t.Errorf("%+v: revision %d, %d edits, %d unlisted", step, got.Revision, len(got.Edits), got.Unlisted)
		}
	}
	exported := server.expect("GET /v1/catalog", "", 200, `"max_impression_count":2`)
	server.expect("POST /v1/catalog?prune=true", exported, 200, `{"revision":34,"changed":false,"edits":[],"unlisted":0}`)
	server.expect("POST /v1/catalog?prune=true&dry_run=true", `{"packages":[`+onePackage+`]}`, 200, `"old_policy":{"fcap_key":"campaign:0"`)
}

func TestApplyListsEveryWrongEntryAndWritesNoneOfTheRest(t *testing.T) {
	server := startAPI(t)
	file := catalogOf(20)
	file.Policies[1].Window.Interval, file.Packages[19].ID = 90, "*"
	_, err := server.Apply(t.Context(), file, adminclient.ApplyOptions{})
	if err == nil || !regexp.MustCompile(`^policies\[1\].window: .*\npackages\[19\].package_id: `).MatchString(err.Error()) {
		t.Errorf("got %v", err)
	}
	server.expect("GET /v1/packages", "", 200, `{"revision":0,"packages":[],"total":0}`)
}

func TestHistoryGoesBackThroughPagesAndFilters(t *testing.T) {
	server := startAPI(t)
	file := catalogOf(30)
	must.Get(server.Apply(t.Context(), file, adminclient.ApplyOptions{}))
	must.Get(server.DeletePolicy(t.Context(), "campaign:0"))
	must.Get(server.DeletePackage(t.Context(), file.Packages[0].Ref))
	server.expect("GET /v1/history?limit=3", "", 200, `"kind":"delete_policy","fcap_key":"campaign:0"`)
	for filter, want := range map[adminclient.HistoryFilter][]catalog.Revision{
		{Before: 6}:                     {5, 4, 3, 2, 1},
		{Label: "campaign:0"}:           {34, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 1},
		{Package: file.Packages[0].Ref}: {35, 4},
	} {
		var got []catalog.Revision
		for filter.Limit = 2; ; {
			page := must.Get(server.History(t.Context(), filter))
			for _, change := range page.Changes {
				got = append(got, change.Revision)
			}
			if filter.Before = page.Next; page.Next == 0 {
				break
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("%+v: got %v, want %v", filter, got, want)
		}
	}
}

func BenchmarkApply(b *testing.B) {
	for _, packages := range []int{10_000, 100_000} {
		b.Run(fmt.Sprint(packages), func(b *testing.B) {
			file := catalogOf(packages)
			for b.Loop() {
				must.Get(startAPI(b).Apply(b.Context(), file, adminclient.ApplyOptions{}))
			}
		})
	}
}

func TestACatalogOfEmptyEntriesIsRefusedBeforeItFillsMemory(t *testing.T) {
	server := startAPI(t)
	for _, section := range []string{"policies", "packages"} {
		body := `{"` + section + `":[` + strings.Repeat("{},", 50_000) + `{}]}`
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		server.expect("POST /v1/catalog", body, 400, `"`+section)
		runtime.ReadMemStats(&after)
		if used := after.TotalAlloc - before.TotalAlloc; used > 50*uint64(len(body)) {
			t.Errorf("%d bytes of %s took %d", len(body), section, used)
		}
	}
}
