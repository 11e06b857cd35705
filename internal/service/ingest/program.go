package ingest

import (
	"context"

	"example.com/capline/internal/kafka"
	"example.com/capline/internal/service/app"
	"example.com/capline/internal/service/settings"
)

// Command is cmd/ingest.
var Command = app.Command{
	Name: "ingest", Description: "Takes pixels, opens their TMPX tokens, and publishes exposures.",
	New: func() app.Program { return &Program{} },
}

// Program is the settings of ingest as a process of its own.
type Program struct {
	Listen string         `name:"listen" default:":8080" placeholder:"ADDRESS" help:"Address of the pixel (default :8080)."`
	Ingest Config         `embed:""`
	Kafka  settings.Kafka `embed:""`
}

// Run implements app.Program.
func (p *Program) Run(ctx context.Context, rt *app.Runtime) error {
	cluster, err := kafka.Connect(ctx, p.Kafka.Config(), rt.Log, rt.Metrics)
	if err != nil {
		return err
	}
	defer cluster.Close()
	listener, err := app.Listen(ctx, "CAPLINE_LISTEN", p.Listen)
	if err != nil {
		return err
	}
	defer listener.Close()
	service, err := New(p.Ingest, listener, cluster, rt.Log, rt.Metrics)
	if err != nil {
		return err
	}
	return rt.Serve(ctx, service, kafka.TopicWatch{Cluster: cluster})
}
