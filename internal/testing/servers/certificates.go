package servers

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"time"
)

// Certificates holds the paths of PEM files: a new authority, and a certificate that it
// signed for the name "capline" on 127.0.0.1, which serves servers and clients alike.
type Certificates struct {
	CA, Cert, Key string
}

// NewCertificates writes the files to a temporary folder.
func NewCertificates(t T) Certificates {
	t.Helper()
	authority := &x509.Certificate{
		Subject:               pkix.Name{CommonName: "Capline test authority"},
		IsCA:                  true,
		BasicConstraintsValid: true,
		KeyUsage:              x509.KeyUsageCertSign,
	}
	leaf := &x509.Certificate{
		Subject:     pkix.Name{CommonName: User},
		IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
	}
	authorityKey, leafKey := newKey(t), newKey(t)
	sign := func(certificate *x509.Certificate, key *ecdsa.PrivateKey) string {
		certificate.NotBefore, certificate.NotAfter = time.Now().Add(-time.Hour), time.Now().Add(24*time.Hour)
		der, err := x509.CreateCertificate(rand.Reader, certificate, authority, &key.PublicKey, authorityKey)
		check(t, err)
		return writePEM(t, "CERTIFICATE", der)
	}
	keyDER, err := x509.MarshalPKCS8PrivateKey(leafKey)
	check(t, err)
	return Certificates{CA: sign(authority, authorityKey), Cert: sign(leaf, leafKey), Key: writePEM(t, "PRIVATE KEY", keyDER)}
}

// Config returns the TLS settings of a client that trusts the authority and shows the certificate.
func (c Certificates) Config(t T) *tls.Config {
	t.Helper()
	pair, err := tls.LoadX509KeyPair(c.Cert, c.Key)
	check(t, err)
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(ReadFile(t, c.CA)))
	return &tls.Config{RootCAs: roots, Certificates: []tls.Certificate{pair}}
}

func newKey(t T) *ecdsa.PrivateKey {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	check(t, err)
	return key
}

func writePEM(t T, kind string, der []byte) string {
	return WriteFile(t, "file.pem", string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der})))
}
