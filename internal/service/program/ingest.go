package program

import (
	"context"

	"example.com/capline/internal/service/app"
	"example.com/capline/internal/service/ingest"
	"example.com/capline/pkg/stream"
)

// Ingest is cmd/ingest.
type Ingest struct {
	Listen string        `name:"listen" default:":8080" placeholder:"ADDRESS" help:"Address of the pixel (default :8080)."`
	Ingest ingest.Config `embed:""`
	Kafka  stream.Config `embed:""`
}

// Run implements app.Program.
func (p *Ingest) Run(ctx context.Context, rt *app.Runtime) error {
	kafka, err := stream.Connect(ctx, p.Kafka, rt.Log, rt.Metrics)
	if err != nil {
		return err
	}
	defer kafka.Close()
	listener, err := app.Listen(ctx, "CAPLINE_LISTEN", p.Listen)
	if err != nil {
		return err
	}
	defer listener.Close()
	service, err := ingest.New(p.Ingest, listener, kafka, rt.Log, rt.Metrics)
	if err != nil {
		return err
	}
	return rt.Serve(ctx, service)
}
