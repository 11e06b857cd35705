// Command edge publishes one pixel, still sealed, as an edge that holds no key would.
//
//	go run ./examples/edge REQUEST_ID '/imp?seller=…&pkg=…&tmpx=…&sig=…'
package main

import (
	"context"
	"time"

	"github.com/alecthomas/kong"
	"go.uber.org/zap"

	"example.com/capline/pkg/event"
	"example.com/capline/pkg/policy"
	"example.com/capline/pkg/producer"
	"example.com/capline/pkg/stream"
	"example.com/capline/pkg/tlsconfig"
)

type command struct {
	RequestID string `arg:"" help:"Names the request, so that a retry counts once."`
	URL       string `arg:"" help:"The pixel's URL."`

	Brokers  []string `name:"kafka-brokers" help:"Kafka brokers, as host:port, separated by commas."`
	Prefix   string   `name:"topic-prefix" help:"Prefix of the topics, if it is not capline."`
	Security security `embed:"" prefix:"kafka-"`
}

// security is stream.Security with flags, so it converts to one.
type security struct {
	TLS            bool
	Files          tlsconfig.Files `embed:"" prefix:"tls-"`
	SASL           stream.Mechanism
	Username       string
	Password       string
	OAuth          stream.OAuth `embed:"" prefix:"oauth-"`
	AllowCleartext bool         `name:"allow-cleartext-credentials"`
}

func (c *command) Run() error {
	ctx, cancel := context.WithTimeout(context.Background(), 30*time.Second)
	defer cancel()
	config := stream.Config{Brokers: c.Brokers, Prefix: c.Prefix, Security: stream.Security(c.Security)}
	kafka, err := stream.Connect(ctx, config, zap.NewNop(), nil)
	if err != nil {
		return err
	}
	defer kafka.Close()
	edge, err := producer.New(ctx, kafka, policy.DefaultRetention)
	if err != nil {
		return err
	}
	defer edge.Close()
	return edge.PublishPixels(ctx, event.Pixel{ID: c.RequestID, URL: c.URL, At: time.Now().UnixMilli()})
}

func main() {
	parsed := kong.Parse(&command{}, kong.DefaultEnvars("CAPLINE"))
	parsed.FatalIfErrorf(parsed.Run())
}
