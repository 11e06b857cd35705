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

	"example.com/capline/internal/support/setting"
	"example.com/capline/internal/support/walltime"
	"example.com/capline/pkg/event"
	"example.com/capline/pkg/pixel"
	"example.com/capline/pkg/policy"
)

// Config says how to read a file. The zero Config has the defaults.
type Config struct {
	Columns       []string `name:"column" env:"-" sep:"none" placeholder:"COLUMN=NAME" help:"The file's name for a column, as in time=FromDT. With no name, as in count=, that column is not read. Repeatable."`
	Set           []string `name:"set" env:"-" sep:"none" placeholder:"COLUMN=VALUE" help:"The value of a column that the file lacks, as in seller=seller-a.example. Repeatable."`
	Where         []string `name:"where" env:"-" sep:"none" placeholder:"COLUMN=VALUE" help:"Import only the rows with this value. Repeatable: a row needs one of the values of each column."`
	WithoutIngest bool     `name:"without-ingest" env:"-" help:"The log's server answered pixels by itself, so those with no id and a 2xx status are not counted yet."`
	TimeZone      string   `name:"time-zone" env:"-" placeholder:"ZONE" help:"The zone of times that have no offset, such as Europe/Berlin or UTC."`
	Encoding      string   `name:"encoding" env:"-" placeholder:"NAME" help:"The encoding of a file that has no byte order mark, such as windows-1252 (default utf-8)."`
	// Retention is policy.DefaultRetention when zero.
	Retention policy.Retention `kong:"-"`
	// Signatures checks the rows that hold a pixel's URL. Other rows need none.
	Signatures pixel.Signatures `kong:"-"`
}

// Publisher takes the exposures. A *producer.Producer is one. It is called from several goroutines.
type Publisher interface {
	PublishExposures(ctx context.Context, exposures ...event.Exposure) error
}

// Importer imports files. It is safe for concurrent use.
type Importer struct {
	columns       *columns
	zone          *time.Location
	charset       encoding.Encoding
	retention     policy.Retention
	conditions    []condition
	withoutIngest bool
	pixels        *pixel.Reader
	// urls checks signatures, unless urlsErr says why it cannot.
	urls    *pixel.Reader
	urlsErr error
}

// New returns an Importer. Columns have no signatures, so pixels is made with [pixel.Unsigned].
func New(config Config, pixels *pixel.Reader) (*Importer, error) {
	var conditions []condition
	columns, columnsErr := newColumns(config.Columns, config.Set)
	if columnsErr == nil {
		conditions, columnsErr = newConditions(config.Where, columns)
	}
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
	im := &Importer{
		columns: columns, zone: zone, charset: charset, retention: cmp.Or(config.Retention, policy.DefaultRetention),
		conditions: conditions, withoutIngest: config.WithoutIngest, pixels: pixels,
	}
	if im.urls, err = pixels.WithSignatures(config.Signatures); err != nil {
		im.urlsErr = fmt.Errorf("checking a URL's sig needs ingest's %s, or %s=true if ingest has that", setting.PixelSecret, setting.AllowUnsigned)
	}
	return im, nil
}

// batchSize, in bytes, is about 500 rows: 30 ms of opening tokens for each round trip to Kafka.
const batchSize = 256 << 10

// publishTimeout is how long an import waits out an outage of Kafka.
const publishTimeout = time.Minute

// batch is rows that one goroutine converts and publishes.
type batch struct {
	rows []row
	// The rest is set when done is closed.
	done     chan struct{}
	report   Report
	refusals []Refusal
	err      error
}

// Import publishes the good rows of a file, and calls refused for each bad
// one, in the file's order. It uses every core, and its memory does not grow
// with the file.
//
// An error says that the import stopped early. The report then tells how far
// it came. Importing the file again is safe: a row has the same id each time.
func (im *Importer) Import(ctx context.Context, source io.Reader, to Publisher, refused func(Refusal)) (Report, error) {
	report := newReport()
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
	for _, c := range im.conditions {
		if headings := f.headings(); headings != nil && c.position(headings) < 0 {
			return report, fmt.Errorf("--where: the file has no column named %s", c.spelled)
		}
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
			go func() {
				defer close(b.done)
				b.err = im.publish(ctx, b, to)
			}()
		}
	}()
	for b := range inOrder {
		<-b.done
		for _, refusal := range b.refusals {
			refused(refusal)
		}
		report.add(&b.report)
		if b.err != nil && err == nil {
			err = fmt.Errorf("line %d: %w", b.rows[0].line, b.err)
			stop(err)
		}
	}
	report.Skipped = f.skipped
	return report, cmp.Or(err, interrupted, lines.err())
}

func (f *file) nextBatch() *batch {
	b := &batch{done: make(chan struct{}), report: newReport()}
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

// maxPending bounds the memory of a batch whose rows have large counts.
const maxPending = 4096

func (im *Importer) publish(ctx context.Context, b *batch, to Publisher) error {
	pending, derivedIDs := make([]event.Exposure, 0, len(b.rows)), int64(0)
	flush := func() error {
		ctx, cancel := context.WithTimeoutCause(ctx, publishTimeout, fmt.Errorf("no acknowledgement within %s", publishTimeout))
		defer cancel()
		if err := to.PublishExposures(ctx, pending...); err != nil {
			return err
		}
		b.report.addImported(pending, derivedIDs)
		pending, derivedIDs = nil, 0
		return nil
	}
	// The worker measures a row's age when it is produced, which may be this much later.
	produced := time.Now().Add(publishTimeout)
	for i := range b.rows {
		got, omission, err := im.read(&b.rows[i], produced)
		b.report.Rows++
		switch rejection, refused := errors.AsType[*event.Rejection](err); {
		case refused:
			b.report.Refused++
			b.report.Reasons[rejection.Reason]++
			b.refusals = append(b.refusals, Refusal{b.rows[i].line, rejection.Reason, withoutTokens(rejection.Detail)})
			continue
		case err != nil:
			return err
		case omission != "":
			b.report.LeftOut[omission]++
			continue
		}
		for n := 1; n <= got.count; n++ {
			if len(pending) == maxPending {
				if err := cmp.Or(flush(), context.Cause(ctx)); err != nil {
					return err
				}
			}
			e := got.first
			e.ID = nthID(e.ID, n)
			if pending = append(pending, e); got.derivedID {
				derivedIDs++
			}
		}
	}
	return flush()
}
