package playlog_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/capline/internal/ops/playlog"
	"example.com/capline/internal/testing/must"
	"example.com/capline/pkg/event"
	"example.com/capline/pkg/pixel"
)

// gzipOfMegabytes is a header, then so many MB of one character, and then a row.
func gzipOfMegabytes(n int, character string) []byte {
	return slices.Concat(gzipped(fill("HEADER\n")), bytes.Repeat(gzipped(strings.Repeat(character, 1<<20)), n), gzipped(fill("\nROW,a\n")))
}

func TestRowAfterAHugeLineIsImported(t *testing.T) {
	got := importText(t, playlog.Config{}, string(gzipOfMegabytes(64, "x")))
	if !slices.Equal(got.ids(), []string{"a"}) || !strings.Contains(got.refused(), string(playlog.RowTooLong)) {
		t.Errorf("imported %v, and refused %s", got.ids(), got.refused())
	}
}

func TestImportStopsWhenToldWhereverItIs(t *testing.T) {
	silent, _ := io.Pipe()
	defer silent.Close()
	importer := must.Get(newImporter(playlog.Config{}, pixel.Config{}))
	for name, file := range map[string]io.Reader{
		"in a line of 16 GB":      bytes.NewReader(gzipOfMegabytes(16<<10, "x")),
		"in 16 GB of empty lines": bytes.NewReader(gzipOfMegabytes(16<<10, "\n")),
		"waiting for input":       silent,
	} {
		ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
		began := time.Now()
		_, err := importer.Import(ctx, file, publishFunc(func(context.Context, []event.Exposure) error { return nil }), func(playlog.Refusal) {})
		if cancel(); !errors.Is(err, context.DeadlineExceeded) || time.Since(began) > 10*time.Second {
			t.Errorf("%s, it stopped after %s with %v", name, time.Since(began), err)
		}
	}
}

func TestDeeplyNestedJSONIsRefusedWithoutADeepStack(t *testing.T) {
	const depth = 500_000
	nested := `{"a":` + strings.Repeat("[", depth) + strings.Repeat("]", depth) + "}\n"
	got := importText(t, playlog.Config{}, strings.Repeat(nested, 8))
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	if strings.Count(got.refused(), string(playlog.MalformedRow)) != 8 || memory.StackSys > 64<<20 {
		t.Errorf("stacks took %d MB, and it refused %s", memory.StackSys>>20, got.refused())
	}
}
