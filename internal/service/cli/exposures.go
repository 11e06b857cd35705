package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"example.com/capline/internal/kafka"
	"example.com/capline/internal/service/settings"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/event"
	"example.com/capline/pkg/identity"
	"example.com/capline/pkg/stream"
)

type exposuresCommand struct {
	identityArgs `embed:""`
	Kafka        settings.Kafka `embed:""`
}

// exposureLine is an exposure as a person who asks for their data gets it.
type exposureLine struct {
	At time.Time `json:"at"`
	ID string    `json:"impression_id"`
	catalog.Ref
	Identities []identity.Key `json:"identities"`
	Nonce      event.Nonce    `json:"nonce,omitempty"`
	Country    string         `json:"country,omitempty"`
}

func (c *exposuresCommand) Run(ctx context.Context, term *Terminal) error {
	wanted, err := c.keys(term)
	if err != nil {
		return err
	}
	cluster, err := kafka.Connect(ctx, c.Kafka.Config(), term.Log, nil)
	if err != nil {
		return err
	}
	defer cluster.Close()
	// Any partition may have them, since an event is keyed by only one of its identities.
	ranges, err := cluster.Ranges(ctx, stream.Exposures)
	if err != nil {
		return err
	}
	var decoder event.Decoder
	var found, unreadable int
	out, total, progress := json.NewEncoder(term.Out), ranges.Len(), term.Progress("reading exposures")
	err = cluster.Read(ctx, stream.Exposures, ranges, func(_ context.Context, batch *kafka.Batch) error {
		for _, record := range batch.Records {
			e, err := decoder.Exposure(record.Value, kafka.FormatOf(record))
			if err != nil {
				unreadable++
			} else if slices.ContainsFunc(e.Identities, func(key identity.Key) bool { return wanted[key] }) {
				found++
				if err := out.Encode(exposureLine{time.UnixMilli(e.At).UTC(), e.ID, e.Package, e.Identities, e.Nonce, e.Country}); err != nil {
					return err
				}
			}
		}
		progress.Set(total-ranges.Len(), total)
		return nil
	})
	if progress.Finish(); err != nil {
		return err
	}
	term.Remarkf("Found %s among %s.", counted(found, "exposure", "exposures"), grouped(total))
	if unreadable > 0 {
		term.Remarkf("%s could not be decoded: see `capline dead-letters show`.", counted(unreadable, "record", "records"))
	}
	return nil
}

func (c *exposuresCommand) keys(term *Terminal) (map[identity.Key]bool, error) {
	texts, err := c.read(term)
	if err != nil {
		return nil, err
	}
	wanted := map[identity.Key]bool{}
	for n, text := range texts {
		keys, err := identity.Resolver{}.Lookup(c.Seller, text)
		if err != nil {
			return nil, fmt.Errorf("identity %d: %w: give its key, which `capline inspect` shows", n+1, err)
		}
		for _, key := range keys {
			wanted[key] = true
		}
	}
	return wanted, nil
}
