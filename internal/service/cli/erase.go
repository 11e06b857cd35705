package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"example.com/capline/internal/service/policyreeval/admin"
	"example.com/capline/pkg/api"
	"example.com/capline/pkg/catalog"
)

type eraseCommand struct {
	Identities []string `arg:"" name:"identity" sep:"none" help:"A token such as rampid:abc, or a key. - reads one a line from standard input, which keeps them out of the shell's history."`
	NoWait     bool     `env:"-" help:"Return as soon as the erasure is recorded."`
	apiFlags   `embed:""`
}

func (c *eraseCommand) Run(ctx context.Context, term *Terminal) error {
	identities, err := c.read(term)
	if err != nil {
		return err
	}
	client, err := c.client()
	if err != nil {
		return err
	}
	var total api.Erased
	for some := range slices.Chunk(identities, catalog.MaxErased) {
		erased, err := client.Erase(ctx, some...)
		if err != nil {
			return fmt.Errorf("after erasing %s: %w", counted(total.Identities, "identity", "identities"), err)
		}
		total.Revision, total.Identities = erased.Revision, total.Identities+erased.Identities
	}
	done := "recorded the erasure of"
	if !c.NoWait {
		if _, err := awaitSweep(ctx, term, client, total.Revision); err != nil {
			return err
		}
		total.Swept, done = true, "erased"
	}
	return show(term, total, func() {
		term.Printf("%s %s (revision %d)\n", done, counted(total.Identities, "identity", "identities"), total.Revision)
	})
}

// read returns the identities, after checking all of them.
func (c *eraseCommand) read(term *Terminal) ([]string, error) {
	texts, place := c.Identities, "identity"
	if slices.Equal(texts, []string{"-"}) {
		const most = 16 << 20 // over 200,000 identities
		input, err := io.ReadAll(io.LimitReader(transform.NewReader(term.In, unicode.BOMOverride(transform.Nop)), most+1))
		if err != nil {
			return nil, err
		}
		if len(input) > most {
			return nil, errors.New("the list of identities is larger than 16 MB: split it")
		}
		texts, place = strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(input)), "\n"), "line"
	}
	var identities []string
	for i, text := range texts {
		if text = strings.TrimSpace(text); text == "" {
			continue
		}
		if err := admin.CheckErasable(text); err != nil {
			return nil, fmt.Errorf("%s %d: %w; nothing was erased", place, i+1, err)
		}
		identities = append(identities, text)
	}
	if len(identities) == 0 {
		return nil, errors.New("no identity was given")
	}
	return identities, nil
}
