package backends

import (
	"context"
	"errors"
	"fmt"

	"example.com/capline/pkg/store"
)

// Stores says where logs and cap state are kept.
type Stores struct {
	URL         string         `name:"valkey-url" placeholder:"URL" help:"Valkey 9 server or cluster of the exposure logs: valkey://, valkeys://, redis:// or rediss://."`
	Security    store.Security `embed:"" prefix:"valkey-"`
	CapURL      string         `name:"cap-valkey-url" placeholder:"URL" help:"Valkey of cap state, if it is not the same."`
	CapSecurity store.Security `embed:"" prefix:"cap-valkey-"`
}

func openValkey(ctx context.Context, setting, url string, security store.Security) (*store.Valkey, error) {
	if url == "" {
		return nil, errors.New(setting + " is not set: give a URL such as valkey://host:6379")
	}
	valkey, err := store.Open(ctx, url, security)
	if err != nil {
		return nil, fmt.Errorf("%s %w", setting, err)
	}
	return valkey, nil
}

// OpenLogs connects to the server of the logs.
func (s Stores) OpenLogs(ctx context.Context) (*store.Valkey, error) {
	return openValkey(ctx, "CAPLINE_VALKEY_URL", s.URL, s.Security)
}

// OpenCaps connects to the server of cap state.
func (s Stores) OpenCaps(ctx context.Context) (*store.Valkey, error) {
	if s.CapURL == "" {
		return s.OpenLogs(ctx)
	}
	return openValkey(ctx, "CAPLINE_CAP_VALKEY_URL", s.CapURL, s.CapSecurity)
}
