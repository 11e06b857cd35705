package identitymatch

import (
	"context"

	"example.com/capline/internal/engine/tally"
	"example.com/capline/internal/kafka"
	"example.com/capline/internal/ops/deployment"
	"example.com/capline/internal/service/app"
	"example.com/capline/internal/service/backends"
	"example.com/capline/internal/service/settings"
	"example.com/capline/pkg/capstate"
	"example.com/capline/pkg/store"
)

// Command is cmd/identity-match.
var Command = app.Command{
	Name: "identity-match", Description: "Answers eligibility from cap state, and seals TMPX tokens.",
	New: func() app.Program { return &Program{} },
}

// Program is the settings of identity-match as a process of its own.
type Program struct {
	Listen  string           `name:"listen" default:":8082" placeholder:"ADDRESS" help:"Address of /identity and /health (default :8082)."`
	Match   Config           `embed:""`
	Kafka   settings.Kafka   `embed:""`
	Stores  backends.Stores  `embed:""`
	History settings.History `embed:""`
}

// Run implements app.Program.
func (p *Program) Run(ctx context.Context, rt *app.Runtime) error {
	caps, err := p.Stores.OpenCaps(ctx)
	if err != nil {
		return err
	}
	defer caps.Close()
	cluster, err := kafka.Connect(ctx, p.Kafka.Config(), rt.Log, rt.Metrics)
	if err != nil {
		return err
	}
	defer cluster.Close()
	feed, err := cluster.Catalog(ctx)
	if err != nil {
		return err
	}
	defer feed.Close()
	if err := backends.CheckCatalog(ctx, cluster, feed, caps); err != nil {
		return err
	}
	listener, err := app.Listen(ctx, "CAPLINE_LISTEN", p.Listen)
	if err != nil {
		return err
	}
	defer listener.Close()
	p.Match.Tallies = tally.NewRecorder(caps, p.History.Retention, rt.Log)
	defer p.Match.Tallies.Close()
	logs := WatchLogs(p.logsOpener(caps), cluster, p.History.Retention, rt.Log)
	service, err := New(p.Match, listener, feed, capstate.NewIn(caps, p.Stores.CapLayout, feed.Snapshot), Counting{Logs: logs, Holds: caps}, rt.Log, rt.Metrics)
	if err != nil {
		return err
	}
	voucher, err := deployment.NewVoucher(ctx, cluster, caps, p.Stores.CapLayout, rt.Log, rt.Metrics)
	if err != nil {
		return err
	}
	service.Vouches = voucher.Vouches
	return rt.Serve(ctx, service, voucher, logs, kafka.TopicWatch{Cluster: cluster})
}

// logsOpener returns nil if the settings name only the store of cap state.
func (p *Program) logsOpener(caps store.Sharded) OpenStore {
	switch {
	case p.Stores.URL == "":
		return nil
	case p.Stores.CapURL == "" || p.Stores.CapURL == p.Stores.URL:
		return Opened(caps)
	}
	return func(ctx context.Context) (store.Sharded, func(), error) {
		logs, err := p.Stores.OpenLogs(ctx)
		if err != nil {
			return nil, nil, err
		}
		return logs, logs.Close, nil
	}
}
