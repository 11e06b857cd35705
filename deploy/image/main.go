// Image packs Capline's programs into a container image, without a Docker engine. It has
// the same contents as the Dockerfile's. It is a module of its own, to keep registry
// clients out of the product's dependencies. `make image` runs it.
package main

import (
	"archive/tar"
	"bytes"
	"encoding/pem"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"golang.org/x/crypto/x509roots/fallback/bundle"
)

const binDir = "usr/local/bin"

type options struct {
	programs, arch, tag, output string
	push                        bool
}

func main() {
	var o options
	flag.StringVar(&o.programs, "programs", "", "folder of the statically linked programs")
	flag.StringVar(&o.arch, "arch", "amd64", "the GOARCH that they were built for")
	flag.StringVar(&o.tag, "tag", "capline:latest", "the image's name")
	flag.StringVar(&o.output, "output", "capline-image.tar", "the file to write, for `docker load`")
	flag.BoolVar(&o.push, "push", false, "also push it, with the credentials of `docker login`")
	flag.Parse()
	if err := run(o, os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "image:", err)
		os.Exit(1)
	}
}

func run(o options, out io.Writer) error {
	tag, err := name.NewTag(o.tag)
	if err != nil {
		return err
	}
	image, err := build(o)
	if err != nil {
		return err
	}
	digest, err := image.Digest()
	if err != nil {
		return err
	}
	if err := tarball.WriteToFile(o.output, tag, image); err != nil {
		return err
	}
	fmt.Fprintf(out, "wrote %s\n", o.output)
	if o.push {
		if err := remote.Write(tag, image, remote.WithAuthFromKeychain(authn.DefaultKeychain)); err != nil {
			return err
		}
		fmt.Fprintf(out, "pushed %s@%s\n", o.tag, digest)
	}
	return nil
}

// build sets no times, so the same programs give the same digest.
func build(o options) (v1.Image, error) {
	files, err := archive(o.programs)
	if err != nil {
		return nil, err
	}
	layer, err := tarball.LayerFromOpener(func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(files)), nil }, tarball.WithCompressedCaching)
	if err != nil {
		return nil, err
	}
	base, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{
		OS: "linux", Architecture: o.arch, RootFS: v1.RootFS{Type: "layers"},
		// A number, because Kubernetes cannot tell whether a name is root.
		Config: v1.Config{User: "65532:65532", Env: []string{"PATH=/" + binDir}, Cmd: []string{"capline"}},
	})
	if err != nil {
		return nil, err
	}
	return mutate.AppendLayers(base, layer)
}

func archive(programs string) ([]byte, error) {
	entries, err := os.ReadDir(programs)
	if err != nil {
		return nil, err
	}
	var files bytes.Buffer
	w := tar.NewWriter(&files)
	add := func(header tar.Header, data []byte) {
		header.Size = int64(len(data))
		err = errors.Join(err, w.WriteHeader(&header))
		_, writeErr := w.Write(data)
		err = errors.Join(err, writeErr)
	}
	for _, dir := range []string{"etc", "etc/ssl", "etc/ssl/certs", "usr", "usr/local", binDir} {
		add(tar.Header{Name: dir + "/", Mode: 0o755}, nil)
	}
	// Only `capline demo` writes here. The services run on a read-only root.
	add(tar.Header{Name: "tmp/", Mode: 0o1777}, nil)
	add(tar.Header{Name: "etc/ssl/certs/ca-certificates.crt", Mode: 0o644}, publicAuthorities())
	for _, entry := range entries {
		header, path := tar.Header{Name: binDir + "/" + entry.Name(), Mode: 0o755}, filepath.Join(programs, entry.Name())
		var program []byte
		var readErr error
		if entry.Type() == os.ModeSymlink {
			header.Typeflag = tar.TypeSymlink
			header.Linkname, readErr = os.Readlink(path)
		} else {
			program, readErr = os.ReadFile(path)
		}
		if readErr != nil {
			return nil, readErr
		}
		add(header, program)
	}
	err = errors.Join(err, w.Close())
	return files.Bytes(), err
}

// publicAuthorities is Mozilla's list, without the roots whose limits PEM cannot express.
func publicAuthorities() []byte {
	var text []byte
	for root := range bundle.Roots() {
		if root.Constraint == nil {
			text = append(text, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: root.Certificate})...)
		}
	}
	return text
}
