package program

import (
	"context"

	"example.com/capline/internal/service/app"
	"example.com/capline/internal/service/identitymatch"
	"example.com/capline/pkg/capstate"
	"example.com/capline/pkg/stream"
)

// IdentityMatch is cmd/identity-match.
type IdentityMatch struct {
	Listen string               `name:"listen" default:":8082" placeholder:"ADDRESS" help:"Address of /identity and /health (default :8082)."`
	Match  identitymatch.Config `embed:""`
	Kafka  stream.Config        `embed:""`
	Stores Stores               `embed:""`
}

// Run implements app.Program.
func (p *IdentityMatch) Run(ctx context.Context, rt *app.Runtime) error {
	caps, err := p.Stores.OpenCaps(ctx)
	if err != nil {
		return err
	}
	defer caps.Close()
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
	service, err := identitymatch.New(p.Match, listener, feed, capstate.New(caps), rt.Log, rt.Metrics)
	if err != nil {
		return err
	}
	return rt.Serve(ctx, service)
}
