package settings

import (
	"example.com/capline/pkg/stream"
	"example.com/capline/pkg/tlsconfig"
)

// Kafka is the flags of stream.Config.
type Kafka struct {
	Brokers  []string      `name:"kafka-brokers" placeholder:"HOST:PORT" help:"Kafka brokers to start from, separated by commas."`
	Prefix   string        `name:"topic-prefix" default:"capline" help:"Prefix of topics and consumer groups."`
	Security kafkaSecurity `embed:""`
}

// kafkaSecurity is the flags of stream.Security.
type kafkaSecurity struct {
	TLS   bool     `name:"kafka-tls" group:"Kafka security" help:"Connect with TLS. Naming a TLS file implies it."`
	Files TLSFiles `embed:"" prefix:"kafka-" group:"Kafka security"`

	SASL     stream.Mechanism `name:"kafka-sasl" placeholder:"MECHANISM" group:"Kafka security" help:"plain, scram-sha-256, scram-sha-512 or oauthbearer."`
	Username string           `name:"kafka-username" placeholder:"NAME" group:"Kafka security" help:"SASL user, or OAuth client id."`
	Password string           `name:"kafka-password" placeholder:"SECRET" group:"Kafka security" help:"SASL password, or OAuth client secret."`
	OAuth    oauth            `embed:"" prefix:"kafka-oauth-" group:"Kafka security"`

	AllowCleartext bool `name:"kafka-allow-cleartext-credentials" group:"Kafka security" help:"Send a password or token without TLS, as behind a service mesh that encrypts."`
}

// oauth is the flags of stream.OAuth.
type oauth struct {
	TokenURL   string            `name:"token-url" placeholder:"URL" help:"Token endpoint, for the client-credentials grant."`
	Scopes     []string          `name:"scopes" placeholder:"SCOPE" help:"Scopes to ask the token endpoint for."`
	TokenFile  string            `name:"token-file" placeholder:"FILE" help:"A file that something else keeps filled with a token. It is read again for each login."`
	Extensions map[string]string `name:"extensions" mapsep:"," placeholder:"KEY=VALUE,..." help:"SASL extensions to send with the token."`
}

// TLSFiles is the flags of tlsconfig.Files. Embed it with a prefix.
type TLSFiles struct {
	CA   string `name:"tls-ca" placeholder:"FILE" help:"Authorities that sign the servers' certificates, in PEM. Default: the system's."`
	Cert string `name:"tls-cert" placeholder:"FILE" help:"Client certificate for mutual TLS, in PEM. It is read again for each connection."`
	Key  string `name:"tls-key" placeholder:"FILE" help:"Private key of that certificate, in PEM, without a passphrase."`
}

// Config returns the settings as package stream takes them.
func (k Kafka) Config() stream.Config {
	s := k.Security
	return stream.Config{Brokers: k.Brokers, Prefix: k.Prefix, Security: stream.Security{
		TLS: s.TLS, Files: tlsconfig.Files(s.Files), AllowCleartext: s.AllowCleartext,
		SASL: s.SASL, Username: s.Username, Password: s.Password, OAuth: stream.OAuth(s.OAuth),
	}}
}
