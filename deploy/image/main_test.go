package main

import (
	"archive/tar"
	"io"
	"log"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/validate"
)

func TestThePushedImageRunsItsProgramsAsNonRoot(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("DOCKER_CONFIG", t.TempDir())
	t.Setenv("HOME", t.TempDir())
	server := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	defer server.Close()
	programs := t.TempDir()
	must(os.WriteFile(filepath.Join(programs, "capline"), []byte("program"), 0o600))
	must(os.Symlink("capline", filepath.Join(programs, "ingest")))

	var printed strings.Builder
	must(run(options{programs: programs, arch: "arm64", tag: server.Listener.Addr().String() + "/capline:1", output: filepath.Join(t.TempDir(), "image.tar"), push: true}, &printed))

	_, pushed, _ := strings.Cut(printed.String(), "pushed ")
	reference, err := name.NewDigest(strings.TrimSpace(pushed))
	must(err)
	image, err := remote.Image(reference)
	must(err)
	must(validate.Image(image))
	config, err := image.ConfigFile()
	must(err)
	if config.Config.User != "65532:65532" || config.Architecture != "arm64" {
		t.Errorf("user %q on %s", config.Config.User, config.Architecture)
	}

	files, contents := map[string]tar.Header{}, tar.NewReader(mutate.Extract(image))
	for header, err := contents.Next(); err == nil; header, err = contents.Next() {
		files[header.Name] = *header
	}
	if files["usr/local/bin/capline"].Mode != 0o755 || files["usr/local/bin/ingest"].Linkname != "capline" || files["etc/ssl/certs/ca-certificates.crt"].Size < 100_000 {
		t.Errorf("the image holds %v", files)
	}
}
