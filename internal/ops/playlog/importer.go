package playlog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"time"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"

	"example.com/capline/internal/support/walltime"
	"example.com/capline/pkg/event"
	"example.com/capline/pkg/pixel"
	"example.com/capline/pkg/policy"
)

// Config says how to read a file. The zero Config has the defaults.
type Config struct {
	Columns  []string `name:"column" env:"-" sep:"none" placeholder:"COLUMN=NAME" help:"The file's name for a column, as in time=FromDT. The columns are time, seller, pkg, tmpx, tmpx2 and imp_id. Repeatable."`
	TimeZone string   `name:"time-zone" env:"-" placeholder:"ZONE" help:"The zone of times that have no offset, such as Europe/Berlin or UTC."`
	Encoding string   `name:"encoding" env:"-" placeholder:"NAME" help:"The encoding of a file that has no byte order mark, such as windows-1252 (default utf-8)."`
	// Retention is policy.DefaultRetention when zero.
	Retention policy.Retention `kong:"-"`
}

// Publisher takes the exposures. A *producer.Producer is one. It is called from several goroutines.
type Publisher interface {
	PublishExposures(ctx context.Context, exposures ...event.Exposure) error
}

// Importer imports files. It is safe for concurrent use.
type Importer struct {
	columns   *columns
	zone      *time.Location
	charset   encoding.Encoding
	retention policy.Retention
	pixels    *pixel.Reader
}

// New returns an Importer. Rows have no signatures, so pixels is made with [pixel.Unsigned].
func New(config Config, pixels *pixel.Reader) (*Importer, error) {
	columns, columnsErr := newColumns(config.Columns)
	zone, zoneErr := walltime.Zone(config.TimeZone)
	if zoneErr != nil {
		zoneErr = fmt.Errorf("--time-zone: %w", zoneErr)
	}
	charset, err := htmlindex.Get(cmp.Or(config.Encoding, "utf-8"))
	if err != nil {
		err = fmt.Errorf("--encoding: %q is not known: name one such as windows-1252, utf-16le or shift_jis", config.Encoding)
	}
	if err := errors.Join(columnsErr, zoneErr, err); err != nil {
		return nil, err
	}
	return &Importer{columns, zone, charset, cmp.Or(config.Retention, policy.DefaultRetention), pixels}, nil
}

// batchSize, in bytes, is about 500 rows: 30 ms of opening tokens for each round trip to Kafka.
const batchSize = 256 << 10

// publishTimeout is how long an import waits out an outage of Kafka.
const publishTimeout = time.Minute

// batch is rows that one goroutine converts and publishes.
type batch struct {
	rows []row
	// The rest is set when done is closed.
	done       chan struct{}
	exposures  []event.Exposure
	derivedIDs int64
	refusals   []Refusal
	err        error
}

// Import publishes the good rows of a file, and calls refused for each bad
// one, in the file's order. It uses every core, and its memory does not grow
// with the file.
//
// An error says that the import stopped early. The report then tells how far
// it came. Importing the file again is safe: a row has the same id each time.
func (im *Importer) Import(ctx context.Context, source io.Reader, to Publisher, refused func(Refusal)) (Report, error) {
	report := Report{Reasons: map[event.Reason]int64{}}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	lines, err := openLines(ctx, source, im.charset)
	if err != nil {
		return report, err
	}
	f, err := openFile(lines, im.columns)
	if err != nil {
		return report, err
	}

	// Two batches to a core keep it busy while one of them waits for Kafka.
	inOrder := make(chan *batch, 2*runtime.GOMAXPROCS(0))
	var interrupted error
	go func() {
		defer close(inOrder)
		for b := f.nextBatch(); len(b.rows) > 0; b = f.nextBatch() {
			if interrupted = context.Cause(ctx); interrupted != nil {
				return
			}
			inOrder <- b
			go im.publish(ctx, b, to)
		}
	}()
	for b := range inOrder {
		<-b.done
		for _, refusal := range b.refusals {
			report.addRefusal(refusal)
			refused(refusal)
		}
		if b.err == nil {
			report.addImported(b)
		} else if err == nil {
			err = fmt.Errorf("line %d: %w", b.rows[0].line, b.err)
			stop(err)
		}
	}
	report.Skipped = f.skipped
	return report, cmp.Or(err, interrupted, lines.err())
}

func (f *file) nextBatch() *batch {
	b := &batch{done: make(chan struct{})}
	for size := 0; size < batchSize; {
		next, ok := f.next()
		if !ok {
			break
		}
		b.rows = append(b.rows, next)
		size += next.size()
	}
	return b
}

func (im *Importer) publish(ctx context.Context, b *batch, to Publisher) {
	defer close(b.done)
	b.exposures = make([]event.Exposure, 0, len(b.rows))
	// The worker measures a row's age when it is produced, which may be this much later.
	produced := time.Now().Add(publishTimeout)
	for i := range b.rows {
		e, derived, err := im.exposure(&b.rows[i], produced)
		if rejection, ok := errors.AsType[*event.Rejection](err); ok {
			b.refusals = append(b.refusals, Refusal{b.rows[i].line, rejection.Reason, withoutTokens(rejection.Detail)})
			continue
		}
		if b.exposures = append(b.exposures, e); derived {
			b.derivedIDs++
		}
	}
	ctx, cancel := context.WithTimeoutCause(ctx, publishTimeout, fmt.Errorf("no acknowledgement within %s", publishTimeout))
	defer cancel()
	b.err = to.PublishExposures(ctx, b.exposures...)
}

// exposure converts a row, and says whether its id comes from its content. Any error is an *event.Rejection.
func (im *Importer) exposure(r *row, produced time.Time) (e event.Exposure, derived bool, err error) {
	if r.object != "" {
		r.err = r.readObject(im.columns)
	}
	if r.err != nil {
		return e, false, r.err
	}
	v, err := r.values()
	if err != nil {
		return e, false, err
	}
	at, err := parseTime(v[timeColumn], im.zone)
	if err != nil {
		return e, false, err
	}
	if produced.Sub(at) > time.Duration(im.retention) {
		return e, false, refuse(event.TooOld, "time is %s, longer ago than CAPLINE_RETENTION (%s)", at.UTC().Format(time.RFC3339), im.retention)
	}
	if derived = !v.hasID(); derived {
		v[idColumn] = "derived" // Below, from the seller and the token, once they are read.
	}
	e, err = im.pixels.Exposure(pixel.Values{
		Seller: v[sellerColumn], Package: v[packageColumn],
		Token: v[tokenColumn], Token2: v[token2Column], ImpressionID: v[idColumn],
	}, at)
	if err == nil && derived {
		e.ID = r.contentID(&e, at)
	}
	return e, derived, err
}
