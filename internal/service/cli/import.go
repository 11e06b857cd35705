package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"example.com/capline/internal/kafka"
	"example.com/capline/internal/ops/deployment"
	"example.com/capline/internal/ops/playlog"
	"example.com/capline/internal/service/settings"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/event"
	"example.com/capline/pkg/pixel"
	"example.com/capline/pkg/policy"
	"example.com/capline/pkg/producer"
	"example.com/capline/pkg/tmpx"
)

type importCommand struct {
	File   string         `arg:"" help:"CSV, TSV, JSON Lines or an access log, plain or gzip. - is standard input."`
	DryRun bool           `name:"dry-run" env:"-" help:"Check every row, and publish nothing. Needs Kafka only for packages' play windows."`
	Format playlog.Config `embed:""`

	Keys       keyFile            `embed:""`
	Signatures optionalSignatures `embed:""`
	Tokens     settings.Tokens    `embed:""`
	History    settings.History   `embed:""`
	Kafka      settings.Kafka     `embed:""`
}

// optionalSignatures has no Validate, since only a file of URLs needs the secret.
type optionalSignatures settings.Signatures

func (c *importCommand) Help() string {
	return "Columns are found by name: time, seller, pkg, tmpx, and optionally tmpx2, imp_id, count and event. " +
		"A column url may hold the pixel's URL instead. Access logs of CloudFront, an Application Load Balancer, nginx and Apache are told by their content. " +
		"Good rows are imported. Each bad one is listed with its line and the cause, and the exit status is then 1. " +
		"Importing a file twice counts once."
}

func (c *importCommand) Run(ctx context.Context, term *Terminal) error {
	// It is set before any row is read. The settings are checked first, so that a mistake needs no Kafka to show.
	var outline *kafka.Outline
	windows := func(pkg catalog.Ref, at time.Time) time.Duration {
		if outline == nil {
			return 0
		}
		return outline.PlayWindow(pkg, at)
	}
	importer, err := c.importer(windows)
	if err != nil {
		return err
	}
	source := &meteredFile{Reader: term.In, progress: term.Progress("importing bytes")}
	if c.File != "-" {
		file, err := os.Open(c.File)
		if err != nil {
			return err
		}
		defer file.Close()
		if info, err := file.Stat(); err == nil {
			source.size = info.Size()
		}
		source.Reader = file
	}
	var to playlog.Publisher = nowhere{}
	cluster, err := kafka.Connect(ctx, c.Kafka.Config(), term.Log, nil)
	if err == nil {
		defer cluster.Close()
		outline, err = readOutline(ctx, cluster)
	}
	unknownWindows := err
	if err != nil && !c.DryRun && !errors.Is(err, kafka.ErrCatalogRefused) {
		return err
	}
	if !c.DryRun {
		commits, err := deployment.ReadCommits(ctx, cluster)
		if err != nil {
			return err
		}
		if commits.Recorded.Serial > 0 {
			c.History.Retention = policy.Retention(commits.Recorded.Retention)
			if importer, err = c.importer(windows); err != nil {
				return err
			}
		}
		exposures, err := producer.New(ctx, cluster.Cluster, c.History.Retention)
		if err != nil {
			return err
		}
		defer exposures.Close()
		to = exposures
	}

	out := importOutput{term: term}
	report, err := importer.Import(ctx, source, to, func(r playlog.Refusal) { source.aside(func() { out.refusal(r) }) })
	source.progress.Finish()
	out.end(importResult{report, c.DryRun, err == nil})
	if unknownWindows != nil && report.Reasons[pixel.ExpiredToken] > 0 {
		term.Remarkf("Rows that are refused as %s may be within their package's play window: %v", pixel.ExpiredToken, unknownWindows)
	}
	switch {
	case err != nil && report.Imported > 0 && !c.DryRun:
		return fmt.Errorf("%s: %w; importing the whole file again is safe", c.File, err)
	case err != nil:
		return fmt.Errorf("%s: %w", c.File, err)
	case report.Refused > 0:
		return fmt.Errorf("%s: refused %d of %d rows", c.File, report.Refused, report.Rows)
	}
	return nil
}

// readOutline returns the catalog's outline as it is now.
func readOutline(ctx context.Context, cluster *kafka.Cluster) (*kafka.Outline, error) {
	outline := cluster.Outline()
	ctx, stop := context.WithTimeout(ctx, time.Minute)
	defer stop()
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return outline.Follow(ctx) })
	group.Go(func() error {
		defer stop()
		return outline.Sync(ctx, time.Now())
	})
	return outline, group.Wait()
}

func (c *importCommand) importer(windows pixel.PlayWindows) (*playlog.Importer, error) {
	keys, err := tmpx.LoadKeyring(c.Keys.Path)
	if err != nil {
		return nil, err
	}
	pixels, err := pixel.NewReader(c.Tokens.Config(), pixel.Unsigned(), keys)
	if err != nil {
		return nil, err
	}
	c.Format.Retention, c.Format.Signatures = c.History.Retention, pixel.Signatures(c.Signatures)
	return playlog.New(c.Format, pixels.WithPlayWindows(windows))
}

// nowhere is where a dry run publishes.
type nowhere struct{}

func (nowhere) PublishExposures(context.Context, ...event.Exposure) error { return nil }

// meteredFile shows how much of a file has been read.
type meteredFile struct {
	io.Reader
	read, size int64
	progress   *Progress
	// drawing is needed because the file is read on one goroutine, and refusals come on another.
	drawing sync.Mutex
}

func (m *meteredFile) Read(p []byte) (int, error) {
	n, err := m.Reader.Read(p)
	m.drawing.Lock()
	defer m.drawing.Unlock()
	m.read += int64(n)
	m.progress.Set(m.read, m.size)
	return n, err
}

// aside writes to the terminal with the bar out of the way.
func (m *meteredFile) aside(write func()) {
	m.drawing.Lock()
	defer m.drawing.Unlock()
	m.progress.Clear()
	write()
}

type importResult struct {
	playlog.Report
	DryRun bool `json:"dry_run"`
	// Complete says that the file was read to its end.
	Complete bool `json:"complete"`
}

// importOutput writes refusals as they come, since a file may have millions.
// With --json they and the result still make one object.
type importOutput struct {
	term   *Terminal
	listed bool
}

func (o *importOutput) refusal(r playlog.Refusal) {
	switch {
	case !o.term.JSON:
		o.term.Printf("line %d: %s: %s\n", r.Line, r.Reason, r.Detail)
	case o.listed:
		o.term.Printf(",\n  %s", compactJSON(r))
	default:
		o.term.Printf("{\"refusals\":[\n  %s", compactJSON(r))
	}
	o.listed = true
}

func (o *importOutput) end(r importResult) {
	if o.term.JSON {
		if !o.listed {
			o.term.Printf(`{"refusals":[`)
		}
		o.term.Printf("],\n%s\n", strings.TrimPrefix(compactJSON(r), "{"))
		return
	}
	if !r.Complete && r.Imported+r.Refused == 0 {
		return
	}
	if o.listed {
		o.term.Printf("\n")
	}
	imported := "imported"
	if r.DryRun {
		imported = "would import"
	}
	rows := [][]string{{imported, strconv.FormatInt(r.Imported, 10)}}
	add := func(what string, n int64, note ...string) {
		if n > 0 {
			rows = append(rows, append([]string{what, strconv.FormatInt(n, 10)}, note...))
		}
	}
	if r.Imported > 0 {
		rows[0] = append(rows[0], r.Earliest.Format(time.RFC3339)+" to "+r.Latest.Format(time.RFC3339))
	}
	add("  context-only", r.ContextOnly, "have no identity, and cap nobody")
	add("  without imp_id", r.DerivedIDs, "got an id from their content")
	add("skipped", r.Skipped, "titles, totals, comments and repeated headers")
	for _, omission := range slices.Sorted(maps.Keys(r.LeftOut)) {
		add("left out", r.LeftOut[omission], omission.Explain())
	}
	rows = append(rows, []string{"refused", strconv.FormatInt(r.Refused, 10)})
	for _, reason := range slices.Sorted(maps.Keys(r.Reasons)) {
		add("  "+string(reason), r.Reasons[reason])
	}
	o.term.Table(rows...)
}

func compactJSON[T playlog.Refusal | importResult](value T) string {
	text, _ := jsonText(value, "") // These hold only strings, numbers and times of this century.
	return text
}
