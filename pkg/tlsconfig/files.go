// Package tlsconfig turns PEM files into the TLS settings of a client.
package tlsconfig

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"

	"example.com/capline/internal/support/textfile"
)

// Files names the PEM files for one kind of server. Embed it with a kong prefix.
type Files struct {
	CA   string `name:"tls-ca" placeholder:"FILE" help:"Authorities that sign the servers' certificates, in PEM. Default: the system's."`
	Cert string `name:"tls-cert" placeholder:"FILE" help:"Client certificate for mutual TLS, in PEM. It is read again for each connection."`
	Key  string `name:"tls-key" placeholder:"FILE" help:"Private key of that certificate, in PEM, without a passphrase."`
}

// Config reads the files. prefix starts the names of the settings in errors, as in
// "CAPLINE_KAFKA". The server's name is left for the dialer to fill in, since each node
// of a cluster has its own.
func (f Files) Config(prefix string) (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if f.CA != "" {
		text, err := textfile.Read(f.CA)
		if err != nil {
			return nil, fmt.Errorf("%s_TLS_CA: %w", prefix, err)
		}
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(text) {
			return nil, fmt.Errorf("%s_TLS_CA: %s holds no certificate in PEM; a JKS, PKCS #12 or DER file must be converted", prefix, f.CA)
		}
	}
	if (f.Cert == "") != (f.Key == "") {
		return nil, fmt.Errorf("%[1]s_TLS_CERT and %[1]s_TLS_KEY go together: set both or neither", prefix)
	}
	if f.Cert != "" {
		// A certificate that is renewed in place takes effect without a restart.
		config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
			pair, err := f.keyPair()
			if err != nil {
				return nil, fmt.Errorf("%[1]s_TLS_CERT and %[1]s_TLS_KEY: %[2]w", prefix, err)
			}
			return &pair, nil
		}
		if _, err := config.GetClientCertificate(nil); err != nil {
			return nil, err
		}
	}
	return config, nil
}

func (f Files) keyPair() (tls.Certificate, error) {
	cert, err := textfile.Read(f.Cert)
	if err != nil {
		return tls.Certificate{}, err
	}
	key, err := textfile.Read(f.Key)
	if err != nil {
		return tls.Certificate{}, err
	}
	return tls.X509KeyPair(cert, key)
}
