package cli

import (
	"context"
	"fmt"
	"time"

	"example.com/capline/pkg/adminclient"
	"example.com/capline/pkg/api"
	"example.com/capline/pkg/catalog"
)

// awaitSweep shows the sweeps' progress until cap state follows a revision.
func awaitSweep(ctx context.Context, term *Terminal, client *adminclient.Client, revision catalog.Revision) (api.SweepStatus, error) {
	bar := term.Progress("sweeping users")
	defer bar.Finish()
	// Longer than a dead instance keeps its partitions.
	const patience = 20 * time.Second
	moved, done := time.Now(), int64(0)
	status, err := client.AwaitSweep(ctx, revision, func(status api.SweepStatus) {
		if len(status.Sweeps) > 0 && status.Sweeps[0].To > status.Swept && status.Sweeps[0].Done != done {
			moved, done = time.Now(), status.Sweeps[0].Done
			bar.Set(done, status.Sweeps[0].Users)
		} else if time.Since(moved) > patience {
			moved = time.Now()
			term.Remarkf("still waiting: a sweep ends when capfire-worker has applied it, so check that it runs and reaches Valkey")
		}
	})
	if err != nil {
		return status, fmt.Errorf("revision %d is made and will be swept, but the wait for it ended: %w", revision, err)
	}
	return status, nil
}

// sweptSince adds up the sweeps of the changes after a revision.
func sweptSince(status api.SweepStatus, after catalog.Revision) (total api.Sweep) {
	for _, p := range status.Sweeps {
		if p.To > after {
			total.Done, total.Raised, total.Lowered = total.Done+p.Done, total.Raised+p.Raised, total.Lowered+p.Lowered
		}
	}
	return total
}

func describeSweep(p api.Sweep) string {
	return english.Sprintf("%s, %s raised or created, %d lowered or deleted", counted(p.Done, "user", "users"), counted(p.Raised, "entry", "entries"), p.Lowered)
}

type sweepsCommand struct {
	Wait     bool `env:"-" help:"First wait until every change so far is swept."`
	apiFlags `embed:""`
}

func (c *sweepsCommand) Run(ctx context.Context, term *Terminal) error {
	return ask(term, c.apiFlags, func(client *adminclient.Client) (api.SweepStatus, error) {
		status, err := client.Sweeps(ctx)
		if err != nil || !c.Wait {
			return status, err
		}
		return awaitSweep(ctx, term, client, status.Revision)
	}, func(status api.SweepStatus) {
		if status.Swept >= status.Revision {
			term.Printf("cap state follows the catalog (revision %d)\n", status.Revision)
		} else {
			term.Printf("cap state follows revision %d of %d\n", status.Swept, status.Revision)
		}
		rows := [][]string{{"REVISION", "STARTED", "FOR", "USERS", "ENTRIES CHANGED", "STATE"}}
		for _, p := range status.Sweeps {
			rows = append(rows, []string{
				fmt.Sprint(p.To), p.StartedAt.UTC().Format(time.RFC3339), sweepScope(p),
				english.Sprintf("%d of %d", p.Done, p.Users), english.Sprint(p.Changed()), sweepState(p, status.Swept),
			})
		}
		if len(status.Sweeps) > 0 {
			term.Table(rows...)
		}
	})
}

func sweepScope(p api.Sweep) string {
	switch {
	case p.Full:
		return "everyone"
	case p.Erased > 0 && p.Labels == 0:
		return counted(p.Erased, "erasure", "erasures")
	}
	return counted(p.Labels, "label", "labels")
}

func sweepState(p api.Sweep, swept catalog.Revision) string {
	switch {
	case p.FinishedAt.IsZero() && p.Done == 0:
		return "starting"
	case p.FinishedAt.IsZero():
		return fmt.Sprintf("%s left", time.Duration(p.SecondsLeft+1)*time.Second)
	case p.To > swept:
		return "being written"
	}
	return fmt.Sprintf("done in %s", p.FinishedAt.Sub(p.StartedAt).Round(time.Millisecond))
}
