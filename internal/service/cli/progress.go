package cli

import (
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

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

// Clear wipes the bar until the next Set, so that a line can be written.
func (p *Progress) Clear() {
	if p.bar != nil {
		_ = p.bar.Clear() // A bar that cannot be drawn is no failure.
	}
}

// Finish takes the bar away.
func (p *Progress) Finish() {
	if p.bar != nil {
		_ = p.bar.Finish() // As for Clear.
	}
}
