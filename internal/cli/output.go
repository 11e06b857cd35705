package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"

	"github.com/schollz/progressbar/v3"
	"go.uber.org/zap"
	"golang.org/x/term"
)

// Terminal is where a command reads and writes. Results go to Out; progress and remarks go to Err.
type Terminal struct {
	In       io.Reader
	Out, Err io.Writer
	// JSON says that Out is read by a program.
	JSON bool
	// Log takes the errors of libraries and services that a command uses.
	Log *zap.Logger
}

// plain keeps users' text from steering the terminal.
func plain(text string) string {
	return strings.Map(func(r rune) rune {
		if r != '\n' && unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

// Printf writes part of a result for people. If Out is gone, there is nobody to tell.
func (t *Terminal) Printf(format string, args ...any) {
	_, _ = io.WriteString(t.Out, plain(fmt.Sprintf(format, args...)))
}

// Remarkf writes a line that is not part of the result.
func (t *Terminal) Remarkf(format string, args ...any) {
	_, _ = io.WriteString(t.Err, plain(fmt.Sprintf(format, args...))+"\n")
}

func (t *Terminal) fail(err error, status int) int {
	t.Remarkf("capline: %v", err)
	return status
}

// Table writes rows in aligned columns. The first row is usually the header.
func (t *Terminal) Table(rows ...[]string) {
	table := tabwriter.NewWriter(t.Out, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = plain(strings.ReplaceAll(cell, "\n", " "))
		}
		_, _ = io.WriteString(table, strings.Join(cells, "\t")+"\n")
	}
	_ = table.Flush() // As for Printf.
}

// show writes a result: as JSON with --json, and otherwise through forPeople.
func show[T any](t *Terminal, result T, forPeople func()) error {
	if !t.JSON {
		forPeople()
		return nil
	}
	encoder := json.NewEncoder(t.Out)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(result)
}

// Progress shows how far long work has come: a bar on a terminal, and a line
// every few seconds elsewhere.
type Progress struct {
	term     *Terminal
	what     string
	bar      *progressbar.ProgressBar // nil off a terminal
	reported time.Time
}

// Progress starts showing the progress of some work, such as "replaying events".
func (t *Terminal) Progress(what string) *Progress {
	p := &Progress{term: t, what: what, reported: time.Now()}
	if file, ok := t.Err.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		p.bar = progressbar.NewOptions64(1, progressbar.OptionSetWriter(t.Err), progressbar.OptionSetDescription(what),
			progressbar.OptionShowCount(), progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish())
	}
	return p
}

// Set says that done of total is done. A total of zero is not yet known.
func (p *Progress) Set(done, total int64) {
	switch {
	case total <= 0:
	case p.bar != nil:
		if p.bar.GetMax64() != total {
			p.bar.ChangeMax64(total)
		}
		// A full bar would end itself, and the total may still grow.
		_ = p.bar.Set64(min(done, total-1))
	case time.Since(p.reported) >= 5*time.Second:
		p.reported = time.Now()
		p.term.Remarkf("%s: %d of %d (%d%%)", p.what, done, total, 100*done/total)
	}
}

// Finish takes the bar away.
func (p *Progress) Finish() {
	if p.bar != nil {
		_ = p.bar.Finish() // As for Printf.
	}
}
