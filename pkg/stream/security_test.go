package stream_test

import (
	"strings"
	"testing"

	"go.uber.org/zap"

	"example.com/capline/pkg/stream"
)

func TestUnsafeOrIncompleteKafkaSecurityIsRefusedBeforeConnecting(t *testing.T) {
	for want, security := range map[string]stream.Security{
		"Security.SASL is not set":              {Username: "u", Password: "p"},
		"is none of plain":                      {SASL: "gssapi"},
		"plain sends its secret as it is":       {SASL: "PLAIN", Username: "u", Password: "p"},
		"oauthbearer sends its secret as it is": {SASL: stream.SASLOAuthBearer},
		"needs stream.Security.Username":        {SASL: stream.SASLScram512, Username: "u"},
		"needs one of":                          {TLS: true, SASL: stream.SASLOAuthBearer},
		"must start with https://":              {TLS: true, SASL: stream.SASLOAuthBearer, OAuth: stream.OAuth{TokenURL: "http://127.0.0.1/token"}},
		"OAuth.TokenFile: open":                 {TLS: true, SASL: stream.SASLOAuthBearer, OAuth: stream.OAuth{TokenFile: t.TempDir() + "/missing"}},
	} {
		_, err := stream.Connect(t.Context(), stream.Config{Brokers: []string{"127.0.0.1:0"}, Security: security}, zap.NewNop(), nil)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestATokenGivenInPlaceOfItsPathIsNotRepeated(t *testing.T) {
	token := "eyJhbGciOiJSUzI1NiJ9." + strings.Repeat("secret", 40)
	security := stream.Security{TLS: true, SASL: stream.SASLOAuthBearer, OAuth: stream.OAuth{TokenFile: token}}
	_, err := stream.Connect(t.Context(), stream.Config{Brokers: []string{"127.0.0.1:0"}, Security: security}, zap.NewNop(), nil)
	if err == nil || strings.Contains(err.Error(), "secret") || !strings.Contains(err.Error(), "path of a file") {
		t.Errorf("got %v", err)
	}
}
