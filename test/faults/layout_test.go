//go:build integration

package faults

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/zap"

	"example.com/capline/internal/service/backends"
	"example.com/capline/internal/testing/must"
	"example.com/capline/internal/testing/servers"
	"example.com/capline/pkg/capstate"
	"example.com/capline/pkg/catalog"
)

func inLayout(layout capstate.Layout) servers.Settings {
	return servers.Settings{"CAPLINE_CAP_LAYOUT": layout.String()}
}

// rollOut gives the workers and policy-reeval a layout, one after another, and waits until the switch is done.
func (r *rig) rollOut(layout capstate.Layout) {
	r.t.Helper()
	began := time.Now()
	for role, p := range map[role]**servers.Program{worker: &r.ExposureWorker, writer: &r.CapfireWorker, sweeper: &r.PolicyReeval} {
		r.stop(*p)
		*p = r.another(role.program, inLayout(layout))
	}
	r.Settings = servers.Merge(r.Settings, servers.Settings{"CAPLINE_ADMIN_URL": r.PolicyReeval.URL})
	r.await("the switch to "+layout.String(), func(ctx context.Context) error {
		_, err := r.backends.Deployment.Survey(ctx)
		if recorded := r.backends.Deployment.Settings(); recorded.Layout != layout || recorded.Switching {
			return errors.Join(err, fmt.Errorf("the record has %+v", recorded))
		}
		return nil
	})
	r.measured("switched to %s in %s", layout, since(began))
}

func (r *rig) expectRefused(layout capstate.Layout, programs ...string) {
	r.t.Helper()
	for _, program := range programs {
		settings := servers.Merge(r.Settings, inLayout(layout), servers.Settings{"CAPLINE_LISTEN": servers.FreeAddress(r.t), "CAPLINE_OPS_LISTEN": servers.FreeAddress(r.t)})
		command := servers.Command(r.t, settings, program)
		giveUp := time.AfterFunc(time.Minute, func() { _ = command.Process.Kill() }) // It has started after all.
		out, err := command.CombinedOutput()
		if giveUp.Stop(); err == nil || !strings.Contains(string(out), "this program has CAPLINE_CAP_LAYOUT="+layout.String()) {
			r.t.Errorf("%s said %s: %v", program, out, err)
		}
	}
}

// watch asks a reader about a capped user until stop, and fails the test if it ever offers the package.
func (r *rig) watch(reader *servers.Program, user string, ref catalog.Ref) (stop func()) {
	ctx, cancel := context.WithCancel(r.t.Context())
	asker := &rig{client: r.client, Pipeline: &servers.Pipeline{Settings: r.Settings, IdentityMatch: reader}}
	var done sync.WaitGroup
	answers := 0
	done.Go(func() {
		for ; ctx.Err() == nil; time.Sleep(5 * time.Millisecond) {
			eligible, err := asker.eligible(user, ref)
			if eligible {
				r.t.Errorf("a capped user is offered %s", ref.ID)
				return
			}
			if err == nil {
				answers++
			}
		}
	})
	r.t.Cleanup(done.Wait)
	return func() {
		cancel()
		if done.Wait(); answers == 0 {
			r.t.Error("the reader never answered")
		}
	}
}

func TestLayoutIsSwitchedEitherWayWithNoGapInCapping(t *testing.T) {
	t.Parallel()
	for from, to := range map[capstate.Layout]capstate.Layout{capstate.Packages: capstate.Labels, capstate.Labels: capstate.Packages} {
		t.Run("to "+to.String(), func(t *testing.T) {
			t.Parallel()
			valkey := ownValkey(t)
			r := start(t, valkey.Settings(), inLayout(from))
			const user, foreign = "someone who is capped all along", "https://elsewhere.example/:pkg"
			_, keys := identitiesOf(user)
			cooled, shared := market(0).ref("c"), "fcap:"+keys[0].String()
			r.load.send("before the switch", cooled, user)
			r.catchUp()
			valkey.Do("HSET", shared, foreign, "1")
			r.expectRefused(to, "identity-match", writer.program)

			old := r.IdentityMatch
			stopOld := r.watch(old, user, cooled)
			stopBoth := r.watch(r.another("identity-match", inLayout(capstate.Both)), user, cooled)
			r.rollOut(capstate.Both)
			r.IdentityMatch = r.another("identity-match", inLayout(to))
			stopNew := r.watch(r.IdentityMatch, user, cooled)
			r.rollOut(to)
			r.awaitExit("CAPLINE_CAP_LAYOUT", old)
			stopOld()
			stopBoth()
			stopNew()

			pattern, left := "caps:*", 0
			if from == capstate.Packages {
				pattern, left = "fcap:*", 1
			}
			names, fields := valkey.Do("KEYS", pattern), valkey.Do("HEXISTS", shared, foreign)
			if got := must.Get(names.AsStrSlice()); len(got) != left || !must.Get(fields.AsBool()) {
				t.Errorf("%d keys of the old layout are left, and of another writer's fields %v", len(got), must.Get(fields.AsInt64()))
			}
			valkey.Do("HDEL", shared, foreign)
			r.Settings = servers.Merge(r.Settings, inLayout(to))
			r.backends = must.Get(servers.Parse[backends.Pipeline](t, r.Settings).Open(t.Context(), zap.NewNop(), nil))
			t.Cleanup(r.backends.Close)
			r.verify()

			r.stop(r.ExposureWorker)
			valkey.Do("FLUSHALL")
			r.expectRefused(from, "identity-match", writer.program)
			r.ExposureWorker.Start()
			r.awaitCaughtUp()
		})
	}
}
