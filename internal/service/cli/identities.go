package cli

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"example.com/capline/internal/service/policyreeval/admin"
	"example.com/capline/pkg/adminclient"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/identity"
	"example.com/capline/pkg/seller"
)

// sellerFlag is embedded by every command that takes identities.
type sellerFlag struct {
	Seller seller.URL `env:"-" placeholder:"URL" help:"The seller that sends these identities. A publisher_first_party id needs it."`
}

func explainNoSeller(err error) error {
	if errors.Is(err, identity.ErrNoSeller) {
		return fmt.Errorf("%w: add --seller", err)
	}
	return err
}

// identityArgs are embedded by the commands that take any number of identities.
type identityArgs struct {
	Identities []string `arg:"" name:"identity" sep:"none" help:"A token such as rampid:abc, an address such as hashed_email:sam@example.com, or a key. - reads one a line from standard input, which keeps them out of the shell's history."`
	sellerFlag `embed:""`
}

// inBatches checks all the identities, and then passes them to send, as many at a time as a
// request takes. done is what happens to them, such as "erased".
func (c *identityArgs) inBatches(term *Terminal, flags apiFlags, done string, send func(*adminclient.Client, []string) error) (*adminclient.Client, error) {
	identities, err := c.read(term)
	if err != nil {
		return nil, fmt.Errorf("%w; nothing was %s", err, done)
	}
	return c.send(identities, flags, done, send)
}

// send is inBatches for identities that have been read.
func (c *identityArgs) send(identities []string, flags apiFlags, done string, send func(*adminclient.Client, []string) error) (*adminclient.Client, error) {
	client, err := flags.client()
	if err != nil {
		return nil, err
	}
	sent := 0
	for batch := range slices.Chunk(identities, catalog.MaxErased) {
		if err := send(client.ForSeller(c.Seller), batch); err != nil {
			if sent > 0 {
				err = fmt.Errorf("after %s were %s: %w", counted(sent, "identity", "identities"), done, err)
			}
			return nil, err
		}
		sent += len(batch)
	}
	return client, nil
}

// read returns the identities, after checking all of them.
func (c *identityArgs) read(term *Terminal) ([]string, error) {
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
		if err := admin.CheckIdentity(c.Seller, text); err != nil {
			return nil, fmt.Errorf("%s %d: %w", place, i+1, explainNoSeller(err))
		}
		identities = append(identities, text)
	}
	if len(identities) == 0 {
		return nil, errors.New("no identity was given")
	}
	return identities, nil
}
