package program

import (
	"context"

	"example.com/capline/internal/app"
	"example.com/capline/pkg/admin"
	"example.com/capline/pkg/stream"
)

// PolicyReeval serves the management API.
type PolicyReeval struct {
	Listen  string        `name:"listen" default:":8081" placeholder:"ADDRESS" help:"Address of the management API (default :8081)."`
	Admin   admin.Config  `embed:""`
	Kafka   stream.Config `embed:""`
	History History       `embed:""`
}

func (p *PolicyReeval) Run(ctx context.Context, rt *app.Runtime) error {
	if err := p.Admin.Validate(); err != nil {
		return err
	}
	kafka, err := stream.Connect(ctx, p.Kafka, rt.Log, rt.Metrics)
	if err != nil {
		return err
	}
	defer kafka.Close()
	feed, err := kafka.Catalog(ctx)
	if err != nil {
		return err
	}
	defer feed.Close()
	listener, err := app.Listen(ctx, "CAPLINE_LISTEN", p.Listen)
	if err != nil {
		return err
	}
	defer listener.Close()

	api, err := admin.New(p.Admin, admin.Dependencies{Listener: listener, Catalog: feed, Retention: p.History.Retention}, rt.Log, rt.Metrics)
	if err != nil {
		return err
	}
	return rt.Serve(ctx, api)
}
