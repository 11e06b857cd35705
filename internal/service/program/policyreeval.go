package program

import (
	"cmp"
	"context"
	"net"

	"example.com/capline/internal/engine/insight"
	"example.com/capline/internal/engine/sweep"
	"example.com/capline/internal/service/app"
	"example.com/capline/internal/service/policyreeval/admin"
	"example.com/capline/internal/service/policyreeval/traffic"
)

// PolicyReeval serves the management API, and sweeps after each change.
type PolicyReeval struct {
	Listen   string       `name:"listen" default:":8081" placeholder:"ADDRESS" help:"Address of the management API (default :8081)."`
	Admin    admin.Config `embed:""`
	Sweep    sweep.Config `embed:""`
	Pipeline Pipeline     `embed:""`
}

// Run implements app.Program.
func (p *PolicyReeval) Run(ctx context.Context, rt *app.Runtime) error {
	if err := cmp.Or(p.Admin.Validate(), p.Sweep.Validate()); err != nil {
		return err
	}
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
	services, err := b.Management(p.Admin, p.Sweep, listener)
	if err != nil {
		return err
	}
	return rt.Serve(ctx, services...)
}

// Management returns the management API and the sweeps behind it.
func (b *Backends) Management(config admin.Config, sweeping sweep.Config, listener net.Listener) ([]app.Service, error) {
	sweeps := b.Sweeps(sweeping)
	monitor := traffic.New(b.Kafka, config.Traffic.Source())
	api, err := admin.New(config, admin.Dependencies{
		Listener: listener, Catalog: b.Catalog, Retention: b.Logs.Retention(), Sweeps: sweeps, Traffic: monitor,
		Insight: insight.NewReader(insight.Config{Rate: config.ReportRate}, b.Logs, b.Caps),
	}, b.Log, b.Metrics)
	return []app.Service{api, sweeps, monitor}, err
}
