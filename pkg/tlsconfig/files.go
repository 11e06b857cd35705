// Package tlsconfig turns PEM files into the TLS settings of a client.
package tlsconfig

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"

	"example.com/capline/internal/support/setting"
	"example.com/capline/internal/support/textfile"
)

// Files names the PEM files for one kind of server.
type Files struct {
	// Authorities that sign the servers' certificates, in PEM. Default: the system's.
	CA string
	// Client certificate for mutual TLS, in PEM. It is read again for each connection.
	Cert string
	// Private key of that certificate, in PEM, without a passphrase.
	Key string
}

// Names are what errors call the fields of Files.
type Names struct{ CA, Cert, Key setting.Name }

// Config reads the files. The server's name is left for the dialer to fill in,
// since each node of a cluster has its own.
func (f Files) Config(names Names) (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if f.CA != "" {
		text, err := textfile.Read(f.CA)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", names.CA, err)
		}
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(text) {
			return nil, fmt.Errorf("%s: %s holds no certificate in PEM; a JKS, PKCS #12 or DER file must be converted", names.CA, f.CA)
		}
	}
	if (f.Cert == "") != (f.Key == "") {
		return nil, fmt.Errorf("%s and %s go together: set both or neither", names.Cert, names.Key)
	}
	if f.Cert != "" {
		// A certificate that is renewed in place takes effect without a restart.
		config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
			pair, err := f.keyPair()
			if err != nil {
				return nil, fmt.Errorf("%s and %s: %w", names.Cert, names.Key, err)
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
