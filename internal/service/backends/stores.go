package backends

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"example.com/capline/internal/service/settings"
	"example.com/capline/pkg/capstate"
	"example.com/capline/pkg/store"
	"example.com/capline/pkg/tlsconfig"
)

// Stores says where logs and cap state are kept.
type Stores struct {
	URL         string          `name:"valkey-url" placeholder:"URL" help:"Valkey 9 server or cluster of the exposure logs: valkey://, valkeys://, redis:// or rediss://."`
	Security    ValkeySecurity  `embed:"" prefix:"valkey-"`
	CapURL      string          `name:"cap-valkey-url" placeholder:"URL" help:"Valkey of cap state, if it is not the same."`
	CapSecurity ValkeySecurity  `embed:"" prefix:"cap-valkey-"`
	CapLayout   capstate.Layout `name:"cap-layout" default:"packages" help:"How cap state is stored: packages, which AdCP's identity agent reads, or labels, which is smaller. The deployment records it, and a program with the other refuses to start. Give both to switch."`
}

// ValkeySecurity is the flags of store.Security. Embed it with the prefix of its URL's flag.
type ValkeySecurity struct {
	Password string            `name:"password" placeholder:"SECRET" group:"Valkey security" help:"Password of the URL's user, or of the default user."`
	Files    settings.TLSFiles `embed:"" group:"Valkey security"`

	SentinelUsername string `name:"sentinel-username" placeholder:"NAME" group:"Valkey security" help:"User on the Sentinels, for a URL with ?master_set=NAME."`
	SentinelPassword string `name:"sentinel-password" placeholder:"SECRET" group:"Valkey security" help:"Password on the Sentinels."`
}

// Config returns the settings as package store takes them.
func (s ValkeySecurity) Config() store.Security {
	return store.Security{Password: s.Password, Files: tlsconfig.Files(s.Files), SentinelUsername: s.SentinelUsername, SentinelPassword: s.SentinelPassword}
}

func (s Stores) open(ctx context.Context, variable, url string, security ValkeySecurity) (*store.Valkey, error) {
	if url == "" {
		return nil, errors.New(variable + " is not set: give a URL such as valkey://host:6379")
	}
	valkey, err := store.Open(ctx, url, security.Config())
	if err != nil {
		return nil, fmt.Errorf("%s %w", variable, err)
	}
	if holdsCaps := url == cmp.Or(s.CapURL, s.URL); holdsCaps && valkey.IsKvrocks() && s.CapLayout.Has(capstate.Packages) {
		valkey.Close()
		return nil, fmt.Errorf("%s cannot hold cap state by package, because %w: name a Valkey in CAPLINE_CAP_VALKEY_URL, or set CAPLINE_CAP_LAYOUT=labels", variable, store.ErrNoExpiringFields)
	}
	return valkey, nil
}

// OpenLogs connects to the server of the logs.
func (s Stores) OpenLogs(ctx context.Context) (*store.Valkey, error) {
	return s.open(ctx, "CAPLINE_VALKEY_URL", s.URL, s.Security)
}

// OpenCaps connects to the server of cap state.
func (s Stores) OpenCaps(ctx context.Context) (*store.Valkey, error) {
	if s.CapURL == "" {
		return s.OpenLogs(ctx)
	}
	return s.open(ctx, "CAPLINE_CAP_VALKEY_URL", s.CapURL, s.CapSecurity)
}
