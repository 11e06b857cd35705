package cli

import (
	"context"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"example.com/capline/internal/service/ingest"
	"example.com/capline/internal/service/settings"
	"example.com/capline/pkg/api"
	"example.com/capline/pkg/pixel"
	"example.com/capline/pkg/tmpx"
)

type checkCommand struct {
	URL        string              `arg:"" help:"The pixel's URL, as it was fired."`
	At         time.Time           `env:"-" placeholder:"TIME" help:"When it was fired, in RFC 3339. Default: now."`
	Keys       keyFile             `embed:""`
	Signatures settings.Signatures `embed:""`
	Pixel      settings.Tokens     `embed:""`
	apiFlags   `embed:""`
}

func (c *checkCommand) Help() string {
	return "With the address and token of the management API, it also looks at the catalog and the logs."
}

// lookTimeout lets a check give its own part of the answer soon, when the API is away.
const lookTimeout = 10 * time.Second

func (c *checkCommand) Run(ctx context.Context, term *Terminal) error {
	ring, err := tmpx.LoadKeyring(c.Keys.Path)
	if err != nil {
		return err
	}
	reader, err := pixel.NewReader(c.Pixel.Config(), pixel.Signatures(c.Signatures), ring)
	if err != nil {
		return err
	}
	v := ingest.Judge(reader, c.URL, orNow(c.At), func(exposure api.OutlookRequest) (api.Outlook, error) {
		client, err := c.client()
		if err != nil {
			return api.Outlook{}, err
		}
		ctx, cancel := context.WithTimeout(ctx, lookTimeout)
		defer cancel()
		return client.Outlook(ctx, exposure)
	})
	err = show(term, v, func() {
		rows := [][]string{{"answer", strconv.Itoa(v.Status) + " " + v.Result}, {"why", v.Why}}
		for _, note := range v.Notes {
			rows = append(rows, []string{"note", note})
		}
		for _, row := range [][]string{{"seller", string(v.Seller)}, {"package", string(v.Package)}, {"impression", v.ImpressionID}, {"country", v.Country}} {
			if row[1] != "" {
				rows = append(rows, row)
			}
		}
		for _, key := range v.Identities {
			rows = append(rows, []string{"identity", key.String()})
		}
		term.Table(rows...)
	})
	if err == nil && v.Status != http.StatusOK {
		return fmt.Errorf("the pixel would not count: %s", v.Result)
	}
	return err
}
