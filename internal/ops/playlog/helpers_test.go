package playlog_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"example.com/capline/internal/ops/playlog"
	"example.com/capline/internal/testing/must"
	"example.com/capline/pkg/event"
	"example.com/capline/pkg/identity"
	"example.com/capline/pkg/pixel"
	"example.com/capline/pkg/tmpx"
)

var (
	played = time.Now().Add(-48 * time.Hour).Truncate(24 * time.Hour).Add(12 * time.Hour).UTC()
	key    = must.Get(tmpx.GenerateKey("k1", played))
	viewer = must.Get(identity.ParseToken("rampid:abc"))
	token  = seal(played, "US")
)

// placeholder matches the words that fill replaces. A token is random, and now and then holds one.
var placeholder = regexp.MustCompile("HEADER|ROW|WHEN|UNIX|DAY|URL|TOKEN|SLOT")

func seal(created time.Time, country tmpx.Country) string {
	for {
		if sealed := must.Get(key.Seal(tmpx.NewPlaintext(created, country, viewer))); !placeholder.MatchString(sealed) {
			return sealed
		}
	}
}

// fill puts real values into a file. ROW is a row up to its id.
var fill = strings.NewReplacer(
	"HEADER", "time,seller,pkg,tmpx,imp_id",
	"ROW", played.Format(time.RFC3339)+",https://ads.example/,pkg-1,"+token,
	"WHEN", played.Format(time.RFC3339), "UNIX", fmt.Sprint(played.Unix()), "DAY", played.Format(time.DateOnly),
	"URL", "https://ads.example/", "TOKEN", token, "SLOT1", token[:50], "SLOT2", token[50:],
).Replace

type keySource struct{ set *tmpx.KeySet }

func (k keySource) Keys() *tmpx.KeySet { return k.set }

func newImporter(config playlog.Config, tokens pixel.Config) (*playlog.Importer, error) {
	return playlog.New(config, must.Get(pixel.NewReader(tokens, pixel.Unsigned(), keySource{must.Get(tmpx.NewKeySet(key))})))
}

type publishFunc func(context.Context, []event.Exposure) error

func (f publishFunc) PublishExposures(ctx context.Context, exposures ...event.Exposure) error {
	return f(ctx, exposures)
}

var discard = publishFunc(func(context.Context, []event.Exposure) error { return nil })

// outcome is all that came of an import.
type outcome struct {
	playlog.Report
	exposures []event.Exposure
	refusals  []playlog.Refusal
	err       error
}

func run(tb testing.TB, importer *playlog.Importer, file io.Reader) (o outcome) {
	var lock sync.Mutex
	collect := publishFunc(func(_ context.Context, exposures []event.Exposure) error {
		lock.Lock()
		defer lock.Unlock()
		o.exposures = append(o.exposures, exposures...)
		return nil
	})
	o.Report, o.err = importer.Import(tb.Context(), file, collect, func(r playlog.Refusal) { o.refusals = append(o.refusals, r) })
	return o
}

func importText(tb testing.TB, config playlog.Config, text string) outcome {
	return run(tb, must.Get(newImporter(config, pixel.Config{})), strings.NewReader(fill(text)))
}

func (o outcome) ids() (ids []string) {
	for _, e := range o.exposures {
		ids = append(ids, e.ID)
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// refused lists the refusals as "line:reason".
func (o outcome) refused() string {
	var list []string
	for _, r := range o.refusals {
		list = append(list, fmt.Sprintf("%d:%s", r.Line, r.Reason))
	}
	return strings.Join(list, " ")
}

func gzipped(text string) []byte {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	must.Get(io.WriteString(w, text))
	must.Do(w.Close())
	return packed.Bytes()
}
