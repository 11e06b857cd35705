// Package policyreeval serves the management API and the console, and sweeps after each change.
package policyreeval

import (
	"context"
	"errors"
	"net"
	"slices"

	"example.com/capline/internal/engine/insight"
	"example.com/capline/internal/engine/sweep"
	"example.com/capline/internal/engine/tally"
	"example.com/capline/internal/kafka"
	"example.com/capline/internal/service/app"
	"example.com/capline/internal/service/backends"
	"example.com/capline/internal/service/policyreeval/admin"
	"example.com/capline/internal/service/policyreeval/sweeps"
	"example.com/capline/internal/service/policyreeval/traffic"
	"example.com/capline/pkg/store"
)

// Command is cmd/policy-reeval.
var Command = app.Command{
	Name: "policy-reeval", Description: "Serves the management API and the console, and brings cap state up to date after each change.",
	New: func() app.Program { return &Program{} },
}

// Program is the settings of policy-reeval.
type Program struct {
	Listen    string            `name:"listen" default:":8081" placeholder:"ADDRESS" help:"Address of the management API (default :8081)."`
	Admin     admin.Config      `embed:""`
	SweepRate int               `name:"sweep-rate" default:"20000" help:"Most users a second that a sweep reads, so that live traffic keeps its latency. 0 is no limit."`
	Pipeline  backends.Pipeline `embed:""`
}

// Validate names a setting that is wrong. kong calls it, as it does the Validate of each embedded struct.
func (p *Program) Validate() error {
	if p.SweepRate < 0 {
		return errors.New("CAPLINE_SWEEP_RATE must be 0 or more")
	}
	return nil
}

// Run implements app.Program.
func (p *Program) Run(ctx context.Context, rt *app.Runtime) error {
	b, err := p.Pipeline.Open(ctx, rt.Log, rt.Metrics)
	if err != nil {
		return err
	}
	defer b.Close()
	listener, err := app.Listen(ctx, "CAPLINE_LISTEN", p.Listen)
	if err != nil {
		return err
	}
	defer listener.Close()
	services, err := p.Services(b, listener)
	if err != nil {
		return err
	}
	if err := b.Deployment.Join(ctx); err != nil {
		return err
	}
	return rt.Serve(ctx, append(services, b.Deployment.Watch(b.Metrics))...)
}

// Services returns the management API and the sweeps behind it.
func (p *Program) Services(b *backends.Backends, listener net.Listener) ([]app.Service, error) {
	sweeper := sweeps.New(sweep.Config{Rate: p.SweepRate}, b)
	monitor := traffic.New(b.Kafka, p.Admin.Traffic.Source())
	api, err := admin.New(p.Admin, admin.Dependencies{
		Listener: listener, Catalog: b.Catalog, Retention: b.Logs.Retention, Sweeps: sweeper, Traffic: monitor,
		// Identity Match may have only the store of cap state, and keeps its tallies there.
		Tallies: tally.Reader{Stores: slices.Compact([]store.Counters{b.LogStore, b.CapStore}), Retention: b.Logs.Retention()},
		Insight: insight.NewReader(insight.Config{Rate: p.Admin.ReportRate}, b.Logs, b.Caps),
	}, b.Log, b.Metrics)
	return []app.Service{api, b.UnderOwnCatalog(sweeper), sweeps.NewBlocker(sweeper, b), monitor, kafka.TopicWatch{Cluster: b.Kafka}}, err
}
