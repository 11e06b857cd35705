package cli

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"unicode"

	"github.com/mitchellh/go-wordwrap"
	"go.uber.org/zap"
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

// steers reports whether a terminal may take a character for a command, or reorder text around it.
func steers(r rune) bool {
	return r != '\n' && unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)
}

// plain keeps users' text from steering the terminal.
func plain(text string) string {
	return strings.Map(func(r rune) rune {
		if steers(r) {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

// resultWriter keeps the first error, so that Run can fail a command whose result is cut short.
type resultWriter struct {
	out io.Writer
	err error
}

func (w *resultWriter) Write(p []byte) (n int, err error) {
	if w.err == nil {
		n, w.err = w.out.Write(p)
	}
	return n, w.err
}

// Printf writes part of a result for people. Run reports a write that fails.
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

// paragraph writes sentences in lines that fit a terminal.
func paragraph(term *Terminal, indent, text string) {
	const width = 100
	term.Printf("%s%s\n", indent, strings.ReplaceAll(wordwrap.WrapString(text, width), "\n", "\n"+indent))
}
