package store

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"strings"
	"time"

	"github.com/valkey-io/valkey-go"

	"example.com/capline/internal/support/setting"
	"example.com/capline/pkg/tlsconfig"
)

// Security says how connections to Valkey are encrypted and authenticated, beyond what a
// URL can.
type Security struct {
	// Password of the URL's user, or of the default user.
	Password string
	Files    tlsconfig.Files

	// User on the Sentinels, for a URL with ?master_set=NAME.
	SentinelUsername string
	// Password on the Sentinels.
	SentinelPassword string
}

// sentinelRefresh bounds how long a client that missed a failover's announcement
// stays with the old primary.
const sentinelRefresh = 2 * time.Second

// clientOption's errors read on from the name of the URL's setting. They never repeat
// the URL, which may hold a password.
func (s Security) clientOption(url string) (valkey.ClientOption, error) {
	option, err := valkey.ParseURL(strings.TrimSpace(url))
	if err != nil {
		return option, errors.New("is not a URL such as valkey://user@host:6379; the schemes are valkey, valkeys, redis and rediss, and a password in it must be percent-encoded")
	}
	if s.Password != "" {
		if option.Password != "" {
			return option, errors.New("holds a password, and so does its *_PASSWORD setting: keep one")
		}
		option.Password = withoutLineBreak(s.Password)
	}
	if err := s.encrypt(&option); err != nil {
		return option, err
	}
	if option.Sentinel.MasterSet == "" {
		if s.SentinelUsername+s.SentinelPassword != "" {
			return option, errors.New("names no primary for the *_SENTINEL_ settings: add ?master_set=NAME")
		}
		return option, nil
	}
	option.Sentinel.Username, option.Sentinel.Password = withoutLineBreak(s.SentinelUsername), withoutLineBreak(s.SentinelPassword)
	option.Sentinel.TLSConfig, option.Sentinel.Dialer = option.TLSConfig, option.Dialer
	option.Sentinel.TopologyRefreshInterval = sentinelRefresh
	return option, nil
}

// withoutLineBreak drops what ends a Secret that was made from a file.
func withoutLineBreak(secret string) string { return strings.TrimRight(secret, "\r\n") }

func (s Security) encrypt(option *valkey.ClientOption) error {
	fromURL := option.TLSConfig
	if fromURL == nil {
		if s.Files != (tlsconfig.Files{}) {
			return errors.New("has *_TLS_ settings, but would connect without TLS: start it with valkeys://")
		}
		return nil
	}
	config, err := s.Files.Config(tlsconfig.Names{CA: setting.ValkeyCA, Cert: setting.ValkeyCert, Key: setting.ValkeyKey})
	if err != nil {
		return fmt.Errorf("has a wrong TLS setting: %w", err)
	}
	config.ServerName, config.InsecureSkipVerify = fromURL.ServerName, fromURL.InsecureSkipVerify
	option.TLSConfig, option.DialCtxFn = config, dialNode
	return nil
}

// dialNode checks a node's certificate against the node's own name. Clusters and Sentinels
// usually announce bare addresses, which certificates seldom list, so such a node must
// show the name in the URL instead.
func dialNode(ctx context.Context, address string, dialer *net.Dialer, config *tls.Config) (net.Conn, error) {
	host, _, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	if net.ParseIP(host) == nil || net.ParseIP(config.ServerName) != nil {
		config = config.Clone()
		config.ServerName = host
	}
	return (&tls.Dialer{NetDialer: dialer, Config: config}).DialContext(ctx, "tcp", address)
}
