package tlsconfig_test

import (
	"bytes"
	"os"
	"strings"
	"testing"

	"example.com/capline/internal/testing/servers"
	"example.com/capline/pkg/tlsconfig"
)

func TestARenewedCertificateIsUsedForTheNextConnection(t *testing.T) {
	files, renewed := servers.NewCertificates(t), servers.NewCertificates(t)
	config, err := tlsconfig.Files(files).Config(names)
	if err != nil {
		t.Fatal(err)
	}
	want := renewed.Config(t).Certificates[0].Certificate[0]
	for from, to := range map[string]string{renewed.Cert: files.Cert, renewed.Key: files.Key} {
		if err := os.Rename(from, to); err != nil {
			t.Fatal(err)
		}
	}
	if got, err := config.GetClientCertificate(nil); err != nil || !bytes.Equal(got.Certificate[0], want) {
		t.Fatalf("the old certificate is still in use; error %v", err)
	}
}

func TestAnAuthoritySavedOnWindowsIsTrusted(t *testing.T) {
	files := servers.NewCertificates(t)
	saved := servers.WriteFile(t, "ca.pem", "\ufeff"+strings.ReplaceAll(servers.ReadFile(t, files.CA), "\n", "\r\n"))
	config, err := tlsconfig.Files{CA: saved}.Config(names)
	if err != nil || !config.RootCAs.Equal(files.Config(t).RootCAs) {
		t.Fatalf("the authority is not trusted; error %v", err)
	}
}

var names = tlsconfig.Names{CA: "X_TLS_CA", Cert: "X_TLS_CERT", Key: "X_TLS_KEY"}

func TestAWrongFileIsRefusedByTheNameOfItsSetting(t *testing.T) {
	files, other := servers.NewCertificates(t), servers.NewCertificates(t)
	for want, wrong := range map[string]tlsconfig.Files{
		"X_TLS_CA: open":                   {CA: files.CA + ".missing"},
		"holds no certificate in PEM":      {CA: files.Key},
		"X_TLS_KEY go together":            {Cert: files.Cert},
		"X_TLS_KEY: tls: private key does": {Cert: files.Cert, Key: other.Key},
	} {
		if _, err := wrong.Config(names); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestAKeyGivenInPlaceOfItsPathIsNotRepeated(t *testing.T) {
	files := servers.NewCertificates(t)
	key := servers.ReadFile(t, files.Key)
	_, err := tlsconfig.Files{Cert: files.Cert, Key: key}.Config(names)
	if err == nil || strings.Contains(err.Error(), strings.Split(key, "\n")[1]) || !strings.Contains(err.Error(), "path of a file") {
		t.Fatalf("got %v", err)
	}
}
