//go:build integration

package faults

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"example.com/capline/internal/testing/servers"
	"example.com/capline/pkg/adminclient"
	"example.com/capline/pkg/api"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/policy"
)

var fullSize = flag.Bool("full-size", false, "run the tests of limits at the sizes that docs/operations.md reports")

func size(quick, full int) int {
	if *fullSize {
		return full
	}
	return quick
}

// checkMemory holds programs to half of the chart's 512Mi. They have no GOMEMLIMIT here to help them.
func (r *rig) checkMemory(programs map[string]*servers.Program) {
	r.t.Helper()
	const most = 256
	for name, p := range programs {
		peak := r.peakMegabytes(p)
		if r.measured("%s had at most %d MB", name, peak); peak > most {
			r.t.Errorf("that is over %d MB", most)
		}
	}
}

func (r *rig) admin() *adminclient.Client {
	r.t.Helper()
	client, err := adminclient.New(adminclient.Config{URL: r.PolicyReeval.URL, Token: r.Settings["CAPLINE_ADMIN_TOKEN"]})
	check(r.t, err)
	return client
}

func TestLabelWithFiveThousandPackagesKillsAndBlocksNothing(t *testing.T) {
	t.Parallel()
	skipOnKvrocks(t, "it is about cap state by package, which stays in Valkey")
	valkey := ownValkey(t)
	r := start(t, valkey.Settings())
	r.load.stop()
	const label, packages = "advertiser:wide", 5000
	users := size(100, 2000)
	pkg := func(n int) catalog.Package {
		return catalog.Package{Ref: market(markets).ref(catalog.PackageID(strconv.Itoa(n))), Labels: []policy.Label{label}}
	}
	file := api.File{Version: api.FileVersion, Policies: []api.Policy{{Label: label, Policy: policy.Policy{Suppress: policy.Window{Interval: 1, Unit: policy.Hours}}}}}
	for n := range packages {
		file.Packages = append(file.Packages, pkg(n))
	}
	r.apply(file)
	r.catchUp()
	var hashes []string
	for n := range users {
		user := fmt.Sprint("wide-", n)
		if !r.load.send(user, pkg(n).Ref, user) {
			t.Fatal("a pixel was refused")
		}
		_, keys := identitiesOf(user)
		hashes = append(hashes, "fcap:"+keys[0].String())
	}

	// awaitEntries asks Identity Match about another user until every hash has so many entries.
	awaitEntries := func(step string, entries int64) {
		t.Helper()
		began, slowest, failed := time.Now(), time.Duration(0), 0
		for asked := 0; ; asked++ {
			sent := time.Now()
			if eligible, err := r.eligible("bystander", market(0).ref("a")); err != nil || !eligible {
				failed++
			}
			slowest = max(slowest, time.Since(sent))
			if asked%20 == 0 && !slices.ContainsFunc(lengthsOf(t, valkey, hashes), func(n int64) bool { return n != entries }) {
				break
			}
			if time.Since(began) > time.Duration(size(2, 5))*time.Minute {
				t.Fatalf("%s never reached cap state", step)
			}
			time.Sleep(20 * time.Millisecond)
		}
		if r.measured("%s took %s; Identity Match took at most %s, and failed %d times", step, since(began), slowest.Round(time.Millisecond), failed); failed > 0 {
			t.Error("it must keep answering")
		}
		r.catchUp()
	}
	awaitEntries(fmt.Sprintf("capping %d users", users), packages)
	r.apply(api.File{Version: api.FileVersion, Packages: []catalog.Package{pkg(packages)}})
	awaitEntries("one more package", packages+1)
	_, err := r.admin().DeletePolicy(t.Context(), label)
	check(t, err)
	awaitEntries("deleting the policy", 0)
	r.checkMemory(map[string]*servers.Program{sweeper.program: r.PolicyReeval, writer.program: r.CapfireWorker})
	r.awaitCaughtUp()
}

func TestSearchesOfALongHistoryAndFortyAuditsAreAllAnswered(t *testing.T) {
	t.Parallel()
	r := start(t, ownLogs(t).Settings())
	r.load.stop()
	const piece = 10_000
	total := size(100_000, 1_000_000)
	for from := 0; from < total; from += piece {
		changes := make([]catalog.Change, piece)
		for i := range changes {
			changes[i] = catalog.Change{Kind: catalog.PutPolicy, Label: policy.Label(fmt.Sprint("busy:", i%1000)),
				Policy: policy.Policy{Max: 1 + from/piece, Window: policy.Window{Interval: 1, Unit: policy.Days}}}
		}
		_, err := r.backends.Catalog.Append(t.Context(), changes...)
		check(t, err)
	}
	r.catchUp()
	client := r.admin()
	atOnce := func(n int, what string, call func(ctx context.Context) error) {
		began := time.Now()
		var callers sync.WaitGroup
		for range n {
			callers.Go(func() {
				if err := call(t.Context()); err != nil {
					t.Error(err)
				}
			})
		}
		callers.Wait()
		r.measured("%d %s took %s", n, what, since(began))
	}
	atOnce(6, fmt.Sprintf("searches of %d changes", total), func(ctx context.Context) error {
		// The policy and its two packages are at the very start.
		page, err := client.History(ctx, adminclient.HistoryFilter{Label: "first:0"})
		if err == nil && len(page.Changes) != 3 {
			err = fmt.Errorf("a search found %d changes", len(page.Changes))
		}
		return err
	})
	atOnce(6, "searches for a label that is all over them", func(ctx context.Context) error {
		page, err := client.History(ctx, adminclient.HistoryFilter{Label: "busy:7"})
		if err == nil && len(page.Changes) != 100 {
			err = fmt.Errorf("a search found %d changes", len(page.Changes))
		}
		return err
	})
	atOnce(40, "audits", func(ctx context.Context) error {
		found, err := client.Audit(ctx, nil)
		if err == nil && found.Users == 0 {
			err = errors.New("an audit read nobody")
		}
		return err
	})
	r.checkMemory(map[string]*servers.Program{sweeper.program: r.PolicyReeval})
}
