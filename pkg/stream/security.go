package stream

import (
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/oauth"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"example.com/capline/internal/support/setting"
	"example.com/capline/internal/support/textfile"
	"example.com/capline/pkg/tlsconfig"
)

// Mechanism is a SASL mechanism, in either case.
type Mechanism string

// The mechanisms.
const (
	SASLPlain       Mechanism = "plain"
	SASLScram256    Mechanism = "scram-sha-256"
	SASLScram512    Mechanism = "scram-sha-512"
	SASLOAuthBearer Mechanism = "oauthbearer"
)

// Security says how connections to Kafka are encrypted and authenticated.
// The zero value does neither.
type Security struct {
	// Connect with TLS. Naming a TLS file implies it.
	TLS   bool
	Files tlsconfig.Files

	// plain, scram-sha-256, scram-sha-512 or oauthbearer.
	SASL Mechanism
	// SASL user, or OAuth client id.
	Username string
	// SASL password, or OAuth client secret.
	Password string
	OAuth    OAuth

	// Send a password or token without TLS, as behind a service mesh that encrypts.
	AllowCleartext bool
}

// OAuth says where the tokens for OAUTHBEARER come from: an endpoint or a file.
type OAuth struct {
	// Token endpoint, for the client-credentials grant.
	TokenURL string
	// Scopes to ask the token endpoint for.
	Scopes []string
	// A file that something else keeps filled with a token. It is read again for each login.
	TokenFile string
	// SASL extensions to send with the token.
	Extensions map[string]string
}

func (s Security) dialer() (dialFunc, error) {
	plain := &net.Dialer{Timeout: dialTimeout}
	if !s.encrypted() {
		return plain.DialContext, nil
	}
	config, err := s.Files.Config(tlsconfig.Names{CA: setting.KafkaCA, Cert: setting.KafkaCert, Key: setting.KafkaKey})
	return (&tls.Dialer{NetDialer: plain, Config: config}).DialContext, err
}

func (s Security) options() ([]kgo.Opt, error) {
	if s.SASL == "" {
		if s.Username+s.Password+s.OAuth.TokenURL+s.OAuth.TokenFile != "" {
			return nil, fmt.Errorf("%s is not set, so the Kafka credentials would go unused: name the mechanism", setting.KafkaSASL)
		}
		return nil, nil
	}
	mechanism, err := s.mechanism()
	if err != nil {
		return nil, err
	}
	return []kgo.Opt{kgo.SASL(mechanism)}, nil
}

func (s Security) encrypted() bool { return s.TLS || s.Files != tlsconfig.Files{} }

func (s Security) mechanism() (sasl.Mechanism, error) {
	// A Secret that was made from a file ends in that file's line break.
	s.Username, s.Password = strings.TrimRight(s.Username, "\r\n"), strings.TrimRight(s.Password, "\r\n")
	name := Mechanism(strings.ToLower(string(s.SASL)))
	if (name == SASLPlain || name == SASLOAuthBearer) && !s.encrypted() && !s.AllowCleartext {
		return nil, fmt.Errorf("%s=%s sends its secret as it is: set %s=true, or else %s=true", setting.KafkaSASL, name, setting.KafkaTLS, setting.KafkaAllowCleartext)
	}
	switch name {
	case SASLPlain:
		return plain.Auth{User: s.Username, Pass: s.Password}.AsMechanism(), s.needAccount()
	case SASLScram256:
		return scram.Auth{User: s.Username, Pass: s.Password}.AsSha256Mechanism(), s.needAccount()
	case SASLScram512:
		return scram.Auth{User: s.Username, Pass: s.Password}.AsSha512Mechanism(), s.needAccount()
	case SASLOAuthBearer:
		token, err := s.tokenSource()
		return oauth.Oauth(func(context.Context) (oauth.Auth, error) {
			text, err := token()
			return oauth.Auth{Token: text, Extensions: s.OAuth.Extensions}, err
		}), err
	default:
		return nil, fmt.Errorf("%s: %q is none of plain, scram-sha-256, scram-sha-512 and oauthbearer", setting.KafkaSASL, s.SASL)
	}
}

func (s Security) needAccount() error {
	if s.Username == "" || s.Password == "" {
		return fmt.Errorf("%s=%s needs %s and %s", setting.KafkaSASL, s.SASL, setting.KafkaUsername, setting.KafkaPassword)
	}
	return nil
}

func (s Security) tokenSource() (func() (string, error), error) {
	if (s.OAuth.TokenURL == "") == (s.OAuth.TokenFile == "") {
		return nil, fmt.Errorf("%s=oauthbearer needs one of %s and %s", setting.KafkaSASL, setting.KafkaTokenURL, setting.KafkaTokenFile)
	}
	if s.OAuth.TokenFile != "" {
		_, err := s.OAuth.readToken()
		return s.OAuth.readToken, err
	}
	endpoint, err := url.Parse(s.OAuth.TokenURL)
	if err != nil || (endpoint.Scheme != "https" && (endpoint.Scheme != "http" || !s.AllowCleartext)) {
		return nil, fmt.Errorf("%s must start with https://, or with http:// if %s=true", setting.KafkaTokenURL, setting.KafkaAllowCleartext)
	}
	grant := &clientGrant{clientcredentials.Config{ClientID: s.Username, ClientSecret: s.Password, TokenURL: s.OAuth.TokenURL, Scopes: s.OAuth.Scopes}}
	tokens := oauth2.ReuseTokenSourceWithExpiry(nil, grant, tokenMargin)
	return func() (string, error) {
		token, err := tokens.Token()
		if err != nil {
			return "", fmt.Errorf("%s: %w", setting.KafkaTokenURL, err)
		}
		return token.AccessToken, nil
	}, s.needAccount()
}

func (o OAuth) readToken() (string, error) {
	text, err := textfile.Read(o.TokenFile)
	if err != nil {
		return "", fmt.Errorf("%s: %w", setting.KafkaTokenFile, err)
	}
	return strings.TrimSpace(string(text)), nil
}

// tokenMargin is how long before its end a token is replaced: a broker can end a
// session with its token, so a nearly spent one is of no use.
const tokenMargin = time.Minute

// clientGrant fetches tokens with OAuth's client-credentials grant.
type clientGrant struct{ config clientcredentials.Config }

func (g *clientGrant) Token() (*oauth2.Token, error) {
	token, err := g.config.Token(context.WithValue(context.Background(), oauth2.HTTPClient, &http.Client{Timeout: connectTimeout / 2}))
	if err == nil && token.Expiry.IsZero() {
		// expires_in is optional, and the cache would keep such a token for ever.
		token.Expiry = time.Now().Add(tokenMargin + 10*time.Second)
	}
	return token, err
}
