package pixel

import (
	"time"

	"example.com/capline/pkg/catalog"
)

// PlayWindows gives the play window that a package had at the time of an impression, or zero
// for none. A Reader asks only about a token that is older than Config.MaxTokenAge.
type PlayWindows func(pkg catalog.Ref, at time.Time) time.Duration

// PlayWindowsIn returns those of a catalog.
func PlayWindowsIn(snapshot *catalog.Snapshot) PlayWindows {
	return func(pkg catalog.Ref, at time.Time) time.Duration {
		return snapshot.PlayWindow(pkg.Fingerprint(), at.UnixMilli())
	}
}

// WithPlayWindows returns a Reader that takes a package's play window as the limit of a
// token's age, where that is longer. It is cheap, and shares r's memory of tags and tokens.
func (r *Reader) WithPlayWindows(windows PlayWindows) *Reader {
	with := *r
	with.playWindows = windows
	return &with
}
