package playlog_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"example.com/capline/internal/ops/playlog"
	"example.com/capline/internal/testing/must"
	"example.com/capline/pkg/event"
	"example.com/capline/pkg/pixel"
	"example.com/capline/pkg/tmpx"
)

func TestARowWithNoIDGetsOneFromWhatItSays(t *testing.T) {
	same := "HEADER,screen\n"
	for _, none := range []string{"", "NULL", `\N`, "n/a", "#N/A", "#DIV/0!", "NaN", "None", "-", "...", "0", "<NA>", `""`, "{IMPRESSION_ID}"} {
		same += "ROW," + none + ",north\n"
	}
	same += "UNIX000,HTTPS://ads.example,pkg-1,TOKEN=,,north\n,Screen,tmpx,pkg,seller,time,note\n7,north,TOKEN,pkg-1,URL,WHEN,NULL\n"
	got := importText(t, playlog.Config{}, same)
	asJSON := importText(t, playlog.Config{}, `{"time":UNIX,"seller":"URL","pkg":"pkg-1","tmpx":"TOKEN","imp_id":null,"screen":"north"}`)
	if got.Imported != 16 || got.DerivedIDs != 16 || len(got.ids()) != 1 || !slices.Equal(got.ids(), asJSON.ids()) {
		t.Errorf("one play has the ids %v and %v, in %+v", got.ids(), asJSON.ids(), got.Report)
	}

	got = importText(t, playlog.Config{}, "time,seller,pkg,tmpx,screen\nROW,north\nROW,south\nUNIX.001,URL,pkg-1,TOKEN,north\n"+
		"WHEN,URL,pkg-2,TOKEN,north\nWHEN,other.example,pkg-1,TOKEN,north\nWHEN,URL,pkg-1,"+seal(played, "US")+",north\nWHEN,URL,pkg-1,,north\n")
	if len(got.ids()) != 7 || got.ContextOnly != 1 {
		t.Errorf("seven plays have the ids %v, in %+v", got.ids(), got.Report)
	}
}

func TestANumberThatIsAnIDKeepsItsDigits(t *testing.T) {
	var text string
	for _, id := range []string{"9007199254740992", "9007199254740993", "420.0", `"007"`, `"12e45"`} {
		text += strings.Replace(objectA, `"a"`, id, 1) + "\n"
	}
	if got := importText(t, playlog.Config{}, text); fmt.Sprint(got.ids()) != "[007 12e45 420 9007199254740992 9007199254740993]" {
		t.Errorf("got %v and %v", got.ids(), got.refusals)
	}
}

func TestANumberThatASpreadsheetFormattedIsTheSameName(t *testing.T) {
	got := importText(t, playlog.Config{}, "time;seller;pkg;tmpx;imp_id\nWHEN;URL;4200.0;TOKEN;1.234.567\nWHEN;URL;4,200;TOKEN;1234567,0\nWHEN;URL;4\u00a0200;TOKEN;1,234,567\n")
	for _, e := range got.exposures {
		if e.ID != "1234567" || e.Package.ID != "4200" {
			t.Errorf("got %+v", e)
		}
	}
	costs := importText(t, playlog.Config{}, "time,seller,pkg,tmpx,cost\nROW,1234.5\nROW,\"1.234,5\"\n")
	if got.Imported != 3 || costs.Imported != 2 || len(costs.ids()) != 1 {
		t.Errorf("got %+v and %+v", got, costs)
	}
}

func TestARowIsJudgedAsAPixelAndAsTheWorkerWould(t *testing.T) {
	old, soon := played.Add(-34*24*time.Hour), time.Now().Add(5*time.Minute)
	row := func(at time.Time, token string) string { return fmt.Sprintf("%d,URL,pkg-1,%s,a\n", at.Unix(), token) }
	text := "Plays\nHEADER\n" + row(played, seal(played, "DE")) + row(played.Add(time.Hour), seal(played, "DE")) + row(played, token) +
		row(played, seal(played.Add(-25*time.Hour), "DE")) + row(old, seal(old, "DE")) + row(soon, seal(soon, "DE")) + row(old, "")
	got := run(t, must.Get(newImporter(playlog.Config{}, pixel.Config{Countries: []tmpx.Country{"DE"}})), strings.NewReader(fill(text)))
	if got.refused() != "5:wrong_country 6:expired_token 7:too_old 8:in_future 9:too_old" {
		t.Errorf("refused %v", got.refusals)
	}
	reasons := map[event.Reason]int64{pixel.WrongCountry: 1, pixel.ExpiredToken: 1, event.TooOld: 2, event.InFuture: 1}
	if got.Imported != 2 || got.Refused != 5 || got.Skipped != 1 || !maps.Equal(got.Reasons, reasons) ||
		!got.Earliest.Equal(played) || !got.Latest.Equal(played.Add(time.Hour)) {
		t.Errorf("the report is %+v", got.Report)
	}
}

func TestRefusalsComeInTheOrderOfTheFile(t *testing.T) {
	got := importText(t, playlog.Config{}, "HEADER\n"+strings.Repeat("ROW,a\nnever,URL,pkg-1,,b\n", 5000))
	if got.Imported != 5000 || len(got.refusals) != 5000 {
		t.Fatalf("the report is %+v", got.Report)
	}
	for i, r := range got.refusals {
		if r.Line != int64(3+2*i) {
			t.Fatalf("refusal %d is of line %d", i, r.Line)
		}
	}
}

// endless is a file whose rows never end.
type endless struct {
	row  string
	read atomic.Int64
}

func (e *endless) Read(p []byte) (int, error) {
	n := copy(p, e.row[int(e.read.Load())%len(e.row):])
	e.read.Add(int64(n))
	return n, nil
}

func TestAnImportReadsOnlyALittleAheadOfKafkaAndStopsWhenThatFails(t *testing.T) {
	rows := &endless{row: fill("ROW,a\n")}
	down := errors.New("the broker is down")
	var published atomic.Int64
	failLater := publishFunc(func(_ context.Context, exposures []event.Exposure) error {
		const aheadPerCore = 2 << 20
		if ahead := rows.read.Load() - published.Load()*int64(len(rows.row)); ahead > int64(runtime.GOMAXPROCS(0)*aheadPerCore) {
			t.Errorf("%d bytes are in hand", ahead)
		}
		if published.Load() > 100_000 {
			return down
		}
		published.Add(int64(len(exposures)))
		return nil
	})
	importer := must.Get(newImporter(playlog.Config{}, pixel.Config{}))
	report, err := importer.Import(t.Context(), io.MultiReader(strings.NewReader(fill("HEADER\n")), rows), failLater, nil)
	if !errors.Is(err, down) || report.Imported != published.Load() {
		t.Errorf("got %v after %d rows, of which Kafka took %d", err, report.Imported, published.Load())
	}
}

func TestAnInterruptedImportSaysSo(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	interrupt()
	if _, err := must.Get(newImporter(playlog.Config{}, pixel.Config{})).Import(ctx, strings.NewReader(fill(cleanFile)), discard, nil); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

// BenchmarkImport leaves out Kafka. Opening a token costs far more than reading its row.
func BenchmarkImport(b *testing.B) {
	const rows = 10_000
	for _, c := range []struct {
		name, header, row string
		perToken          int
	}{
		{"CSV/a token each", "HEADER\n", "WHEN,URL,pkg-1,%s,play-%d\n", 1},
		{"CSV/100 to a token", "HEADER\n", "WHEN,URL,pkg-1,%s,play-%d\n", 100},
		{"quoted CSV, local times, no ids/100 to a token", "time,seller,pkg,tmpx,screen\n", `"DAY 12:00:00","URL","pkg-1","%s","%d"` + "\n", 100},
		{"JSON Lines/100 to a token", "", `{"time":UNIX,"seller":"URL","pkg":"pkg-1","tmpx":"%s","imp_id":%d}` + "\n", 100},
	} {
		b.Run(c.name, func(b *testing.B) {
			var text strings.Builder
			text.WriteString(fill(c.header))
			for i, sealed := 0, ""; i < rows; i++ {
				if i%c.perToken == 0 {
					sealed = seal(played, "US")
				}
				fmt.Fprintf(&text, fill(c.row), sealed, i+1)
			}
			for b.Loop() {
				importer := must.Get(newImporter(playlog.Config{TimeZone: "UTC"}, pixel.Config{}))
				if report, err := importer.Import(b.Context(), strings.NewReader(text.String()), discard, nil); err != nil || report.Imported != rows {
					b.Fatal(report, err)
				}
			}
			b.ReportMetric(float64(b.N*rows)/b.Elapsed().Seconds(), "rows/s")
		})
	}
}
