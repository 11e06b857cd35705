package cli

import (
	"encoding/hex"
	"fmt"
	"strings"
	"time"

	"example.com/capline/internal/service/settings"
	"example.com/capline/pkg/event"
	"example.com/capline/pkg/identity"
	"example.com/capline/pkg/pixel"
	"example.com/capline/pkg/tmpx"
)

type tmpxCommand struct {
	Encode tmpxEncodeCommand `cmd:"" help:"Seal identities into a token, as Identity Match does."`
	Decode tmpxDecodeCommand `cmd:"" help:"Open a token and show what it holds."`
}

type tmpxEncodeCommand struct {
	Identities []string `arg:"" sep:"none" help:"Identities as type:token, such as rampid:abc."`
	sellerFlag `embed:""`
	Keys       keyFile      `embed:""`
	Kid        string       `env:"-" help:"Key to seal with. Default: the newest."`
	Country    tmpx.Country `env:"-" default:"US" help:"The token's country."`
	At         time.Time    `env:"-" placeholder:"TIME" help:"The token's time, in RFC 3339. Default: now."`
}

type sealedToken struct {
	Token string   `json:"token"`
	Slots []string `json:"slots"`
}

func (c *tmpxEncodeCommand) Run(term *Terminal) error {
	ring, err := tmpx.LoadPublicKeyring(c.Keys.Path)
	if err != nil {
		return err
	}
	key := ring.Keys().SealingKey(time.Now())
	if c.Kid != "" {
		if key = ring.Keys().Key(c.Kid); key == nil {
			return fmt.Errorf("%s has no key %s", c.Keys.Path, c.Kid)
		}
	}
	plain := tmpx.NewPlaintext(orNow(c.At), c.Country)
	for i, text := range c.Identities {
		token, err := identity.ParseTokenFrom(c.Seller, text)
		if err != nil {
			return fmt.Errorf("identity %d: %w", i+1, explainNoSeller(err))
		}
		plain.Identities = append(plain.Identities, token)
	}
	token, err := key.Seal(plain)
	if err != nil {
		return err
	}
	return show(term, sealedToken{token, tmpx.Slots(token)}, func() { term.Printf("%s\n", token) })
}

func orNow(at time.Time) time.Time {
	if at.IsZero() {
		return time.Now()
	}
	return at
}

type tmpxDecodeCommand struct {
	Slots    []string          `arg:"" sep:"none" name:"token" help:"The token, or its two slots. Put -- before them if one starts with a hyphen."`
	Keys     keyFile           `embed:""`
	Identity settings.Identity `embed:""`
	Raw      bool              `env:"-" help:"Also show each identity's raw token, which is personal data."`
}

type openedToken struct {
	Kid        string           `json:"kid"`
	Created    time.Time        `json:"created"`
	Country    tmpx.Country     `json:"country"`
	Nonce      event.Nonce      `json:"nonce"`
	Identities []openedIdentity `json:"identities"`
}

type openedIdentity struct {
	Type  identity.Type  `json:"type"`
	Keys  []identity.Key `json:"keys"`
	Token string         `json:"token,omitempty"`
}

func (c *tmpxDecodeCommand) Run(term *Terminal) error {
	ring, err := tmpx.LoadKeyring(c.Keys.Path)
	if err != nil {
		return err
	}
	for i, slot := range c.Slots {
		c.Slots[i] = pixel.CleanBase64(slot)
	}
	token := strings.Join(c.Slots, "")
	plain, err := ring.Keys().Open(token)
	if err != nil {
		return err
	}
	kid, _, _ := strings.Cut(token, ".")
	opened := openedToken{kid, plain.Created.UTC(), plain.Country, event.NewNonce(plain.Nonce), []openedIdentity{}}
	rows := [][]string{{"kid", kid}, {"created", opened.Created.Format(time.RFC3339)}, {"country", string(opened.Country)}, {"nonce", string(opened.Nonce)}}
	for _, token := range plain.Identities {
		id := openedIdentity{Type: token.Type, Keys: c.Identity.Resolver().Keys(token)}
		row := []string{id.Type.String(), describeKeys(id.Keys)}
		if c.Raw {
			id.Token = hex.EncodeToString(token.Bytes)
			row = append(row, id.Token)
		}
		opened.Identities, rows = append(opened.Identities, id), append(rows, row)
	}
	return show(term, opened, func() { term.Table(rows...) })
}

func describeKeys(keys []identity.Key) string {
	if len(keys) == 0 {
		return "no identity"
	}
	return strings.Trim(fmt.Sprint(keys), "[]")
}
