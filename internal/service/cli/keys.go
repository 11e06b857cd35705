package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"example.com/capline/pkg/tmpx"
)

type keysCommand struct {
	Generate keysGenerateCommand `cmd:"" help:"Add a new private key to a key file, or print a key file that holds one."`
	Public   keysPublicCommand   `cmd:"" help:"Print the public keys, in a shape that can be published."`
	Remove   keysRemoveCommand   `cmd:"" help:"Remove a key from a key file. Its tokens no longer open."`
}

// keyFile is the setting that names the TMPX keys.
type keyFile struct {
	Path string `name:"tmpx-keys" placeholder:"FILE" help:"JWK Set of the TMPX keys. Opening a token needs the private ones."`
}

type keysGenerateCommand struct {
	File string `arg:"" optional:"" help:"Key file to make or add to. Its other keys stay."`
	Kid  string `env:"-" help:"Id of the key: 1 to 8 letters, digits, - or _. Default: a random one."`
}

func (c *keysGenerateCommand) Run(term *Terminal) error {
	key, err := tmpx.GenerateKey(c.Kid, time.Now())
	if err != nil {
		return err
	}
	var keys []*tmpx.Key
	if c.File != "" {
		switch existing, err := tmpx.ReadKeyFile(c.File); {
		case err == nil:
			keys = existing.Keys()
		case !errors.Is(err, fs.ErrNotExist):
			return err
		}
	}
	set, err := tmpx.NewKeySet(append(keys, key)...)
	switch {
	case err != nil:
		return err
	case c.File == "":
		return showJSON(term, set.Private())
	}
	return saveKeys(term, c.File, set)
}

type keysRemoveCommand struct {
	File string `arg:"" help:"Key file."`
	Kid  string `arg:"" help:"Id of the key."`
}

func (c *keysRemoveCommand) Run(term *Terminal) error {
	existing, err := tmpx.ReadKeyFile(c.File)
	if err != nil {
		return err
	}
	kept := slices.DeleteFunc(existing.Keys(), func(key *tmpx.Key) bool { return key.ID() == c.Kid })
	switch {
	case existing.Key(c.Kid) == nil:
		return fmt.Errorf("%s has no key %s", c.File, c.Kid)
	case len(kept) == 0:
		return fmt.Errorf("%s is the only key in %s: generate the next one first", c.Kid, c.File)
	}
	set, err := tmpx.NewKeySet(kept...)
	if err != nil {
		return err
	}
	return saveKeys(term, c.File, set)
}

// saveKeys writes a key file, and lists what it now holds.
func saveKeys(term *Terminal, path string, set *tmpx.KeySet) error {
	if err := set.WriteFile(path); err != nil {
		return err
	}
	rows := [][]string{{"KID", "ISSUED"}}
	for _, key := range set.Keys() {
		rows = append(rows, []string{key.ID(), key.Issued().UTC().Format(time.RFC3339)})
	}
	return show(term, set.ForIdentityAgent(), func() { term.Table(rows...) })
}

type keysPublicCommand struct {
	Keys  keyFile `embed:""`
	Shape string  `env:"-" enum:"jwks,adagents" default:"jwks" help:"jwks: the JWK Set for identity-match and the adcp-go identity agent. adagents: encryption_keys for adagents.json."`
}

func (c *keysPublicCommand) Run(term *Terminal) error {
	ring, err := tmpx.LoadPublicKeyring(c.Keys.Path)
	if err != nil {
		return err
	}
	if c.Shape == "adagents" {
		return showJSON(term, map[string][]tmpx.JWK{"encryption_keys": ring.Keys().ForAdAgents()})
	}
	return showJSON(term, ring.Keys().ForIdentityAgent())
}
