// Package release opens what release 0.1.0 stored. testdata/README.md says how
// the files were made, and testdata/make.sh what is in them.
package release

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"encoding/hex"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"testing"
	"time"

	"example.com/capline/internal/testing/oracle"
	"example.com/capline/internal/testing/testkit"
	"example.com/capline/pkg/capstate"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/exposure"
	"example.com/capline/pkg/identity"
	"example.com/capline/pkg/policy"
	"example.com/capline/pkg/store"
)

var (
	// The made-up impressions start at ten, and the tests read them at three.
	ten   = time.Date(2027, 1, 2, 10, 0, 0, 0, time.UTC)
	three = time.Date(2027, 1, 2, 15, 0, 0, 0, time.UTC)

	campaignStart  = time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)
	campaignEnd    = time.Date(2036, 12, 1, 0, 0, 0, 0, time.UTC)
	berlinMidnight = time.Date(2027, 1, 2, 23, 0, 0, 0, time.UTC)

	// a1 and a2 are one user's identities, and only a1 is on all three of the impressions.
	a1, a2 = key(0xa1), key(0xa2)
	// daily reached the daily cap when that was lowered, erased was erased, and heavy has a log of several segments.
	daily, erased, heavy = key(0xb1), key(0xc1), key(0xd1)
	// visitor is rampid:abc, who came by one pixel over HTTP and one from an edge.
	visitor = identity.Key{0xbd, 0x6e, 0x0f, 0x8c, 0x00, 0x06, 0x7d, 0xb2, 0x5f, 0x42, 0x18, 0xb3, 0xee, 0x6e, 0x5d, 0xae}

	pkg1, pkg2, pkg3 = testkit.Package(1), testkit.Package(2), testkit.Package(3)

	logsConfig = exposure.Config{Retention: policy.Retention(3650 * 24 * time.Hour), Now: clock}
)

func clock() time.Time { return three }

func key(b byte) identity.Key { return identity.Key(bytes.Repeat([]byte{b}, identity.KeySize)) }

// afterTen returns Unix milliseconds.
func afterTen(seconds int) int64 { return ten.Add(time.Duration(seconds) * time.Second).UnixMilli() }

func entry(key identity.Key, p catalog.Ref) oracle.Entry {
	return oracle.Entry{Identity: key, Field: p.Field()}
}

// releasedCaps is the cap state that the release wrote.
func releasedCaps() oracle.State {
	return oracle.State{entry(a1, pkg1): campaignEnd.Unix(), entry(a2, pkg1): campaignEnd.Unix(), entry(daily, pkg2): berlinMidnight.Unix()}
}

func expect[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

func expectCaps(t *testing.T, caps *capstate.State, want oracle.State) {
	t.Helper()
	got, err := oracle.Stored(t.Context(), caps)
	testkit.Check(t, err)
	expect(t, "cap state", got, want)
}

func fixture(t *testing.T, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", "0.1.0", name))
	testkit.Check(t, err)
	return data
}

// releasedFolder unpacks a copy of the dev folder.
func releasedFolder(t *testing.T) string {
	t.Helper()
	folder := t.TempDir()
	unzipped, err := gzip.NewReader(bytes.NewReader(fixture(t, "dev.tar.gz")))
	testkit.Check(t, err)
	for archive := tar.NewReader(unzipped); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return folder
		}
		testkit.Check(t, err)
		path := filepath.Join(folder, header.Name)
		if header.Typeflag == tar.TypeDir {
			testkit.Check(t, os.MkdirAll(path, 0o700))
			continue
		}
		data, err := io.ReadAll(archive)
		testkit.Check(t, errors.Join(err, os.WriteFile(path, data, 0o600)))
	}
}

type hexBytes []byte

func (h *hexBytes) UnmarshalText(text []byte) (err error) {
	*h, err = hex.AppendDecode(nil, text)
	return err
}

// releasedStore returns a store that holds what the release's Valkey did.
func releasedStore(t *testing.T) *store.Memory {
	t.Helper()
	var keys map[string]struct {
		ExpireAt int64            `json:"expire_at"`
		Text     string           `json:"text"`
		Hex      hexBytes         `json:"hex"`
		Items    []hexBytes       `json:"items"`
		Fields   map[string]int64 `json:"fields"`
	}
	testkit.Check(t, json.Unmarshal(fixture(t, "valkey.json"), &keys))
	ctx, memory := t.Context(), store.NewMemory(clock)
	for name, k := range keys {
		for _, item := range k.Items {
			testkit.Check(t, memory.Push(ctx, []store.Push{{Name: name, Items: []string{string(item)}, ExpireAt: k.ExpireAt}}))
		}
		for field, expireAt := range k.Fields {
			groups := []store.Group{{ExpireAt: expireAt, Fields: []string{field}}}
			testkit.Check(t, memory.WriteHashes(ctx, []store.HashWrite{{Name: name, Mode: store.Overwrite, Groups: groups}}))
		}
		if value := append([]byte(k.Text), k.Hex...); len(value) > 0 {
			testkit.Check(t, memory.Put(ctx, name, value, k.ExpireAt))
		}
	}
	return memory
}
