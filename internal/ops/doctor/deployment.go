package doctor

import (
	"context"
	"maps"
	"slices"

	"go.uber.org/zap"

	"example.com/capline/internal/kafka"
	"example.com/capline/internal/ops/deployment"
	"example.com/capline/pkg/capstate"
	"example.com/capline/pkg/store"
	"example.com/capline/pkg/stream"
)

// Deployment examines the record that the stores and the committed offsets hold, for a program with a layout.
func (r *Report) Deployment(ctx context.Context, config stream.Config, layout capstate.Layout, openLogs, openCaps func(context.Context) (*store.Valkey, error)) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	s := subject{r, "deployment"}
	cluster, err := kafka.Connect(ctx, config, zap.NewNop(), nil)
	if s.failed(err) {
		return
	}
	defer cluster.Close()
	logs, err := openLogs(ctx)
	if s.failed(err) {
		return
	}
	defer logs.Close()
	caps, err := openCaps(ctx)
	if s.failed(err) {
		return
	}
	defer caps.Close()
	d, err := deployment.Open(ctx, cluster, logs, caps, deployment.Settings{Layout: capstate.Both}, zap.NewNop())
	if s.failed(err) {
		return
	}
	if commits, err := d.ReadCommits(ctx); !s.failed(err) {
		examineLayout(s, d.Settings(), d.Latest(), layout)
		examineRecord(s, d.Settings(), d.Latest(), commits)
	}
}

func examineLayout(s subject, recorded deployment.Recorded, state *deployment.State, layout capstate.Layout) {
	s.failed(recorded.Admit(layout))
	switch restore := state.Record.Restore; {
	case recorded.Switching && recorded.Layout != capstate.Both:
		s.warn("cap state is now kept by %s, and the other layout is being removed", recorded.Layout)
	case recorded.Switching && restore != nil:
		s.warn("the second layout of cap state is being filled, for %d of %d users: keep CAPLINE_CAP_LAYOUT=both", restore.Done, restore.Total)
	case recorded.Switching:
		s.warn("the second layout of cap state is about to be filled: keep CAPLINE_CAP_LAYOUT=both")
	case recorded.Serial > 0 && recorded.Layout == capstate.Both:
		s.warn("both layouts of cap state are complete: give every program the CAPLINE_CAP_LAYOUT that you keep")
	}
}

func examineRecord(s subject, recorded deployment.Recorded, state *deployment.State, commits deployment.Commits) {
	if recorded.Serial == 0 {
		s.add(OK, "it has no record yet: the first worker makes one")
		return
	}
	switch restore := state.Restore(); {
	case restore == nil:
	case restore.StartedAt.IsZero():
		s.add(Failure, "a store has lost data (%s), and no restore has begun: start an exposure-worker", restore.Cause)
	default:
		s.warn("a store has lost data (%s), and is being restored: stage %s, %d of %d, caps may be missing: %t", restore.Cause, restore.Stage, restore.Done, restore.Total, restore.Withholding)
	}
	for _, program := range slices.Sorted(maps.Keys(commits.Given)) {
		for given := range commits.Given[program] {
			if given != recorded.Settings && given != (deployment.Settings{}) {
				s.warn("a %s has %s, but all act on %s: give every program the same values", program, given, recorded.Settings)
			}
		}
	}
	s.otherwise("the stores are complete, under %s", recorded.Settings)
}
