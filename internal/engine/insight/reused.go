package insight

import (
	"fmt"
	"slices"

	"example.com/capline/internal/engine/logformat"
)

// reusedNote says that the asked identities have impressions whose token was reused, or is empty.
func (in *inspector) reusedNote() string {
	reused := in.reused()
	if len(reused) == 0 {
		return ""
	}
	last, where := reused[0], "a package that is not registered"
	if ref, known := in.snapshot.Lookup(last.Package); known {
		where = fmt.Sprintf("%s of %s", ref.ID, ref.Seller)
	}
	return fmt.Sprintf("A reused token kept %s of this user from counting, last at %s on %s. "+
		"If that package plays one answer for long, as a stitched stream or a download does, give it a play_window.",
		impressions(len(reused)), Clock(millisecondOf(last.At), ""), where)
}

// reused returns those impressions, newest first.
func (in *inspector) reused() (all []logformat.Impression) {
	for _, key := range in.asked {
		all = append(all, in.history.Logs[key].Reused...)
	}
	return slices.DeleteFunc(distinct(all), in.hides)
}
