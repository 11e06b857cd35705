package insight

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"example.com/capline/internal/engine/logformat"
	"example.com/capline/pkg/api"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/event"
	"example.com/capline/pkg/policy"
)

// logsTimeout lets an outlook say what the catalog shows while the store is away.
const logsTimeout = 5 * time.Second

// Outlook says what would become of a valid exposure if it were published now.
func (r *Reader) Outlook(ctx context.Context, snapshot *catalog.Snapshot, e *event.Exposure) api.Outlook {
	window := snapshot.PlayWindow(e.Package.Fingerprint(), e.At)
	o := api.Outlook{PlayWindowSeconds: int64(window.Seconds())}
	// The first obstacle is the verdict, and the others are notes.
	obstacle := func(fate api.Fate, format string, args ...any) {
		if why := fmt.Sprintf(format, args...); o.Fate == "" {
			o.Fate, o.Why = fate, why
		} else {
			o.Notes = append(o.Notes, why)
		}
	}
	if err := e.CheckTime(r.logs.Now(), r.logs.Retention()); err != nil {
		obstacle(api.FateDeadLetter, "it becomes a dead letter: %v", err)
	}

	eras := snapshot.Eras(e.Package.Fingerprint())
	labels := eras.LabelsAt(e.At)
	capping := slices.DeleteFunc(slices.Clone(labels), func(l policy.Label) bool { return !capsAt(snapshot.Rule(l), millisecondOf(e.At)) })
	switch {
	case eras == nil:
		obstacle(api.FateUnregistered, "the package is not registered, so it caps nobody until it is%s", didYouMean(Near(snapshot, e.Package), e.Package))
	case len(labels) == 0:
		obstacle(api.FateNoPolicy, "the package has no labels, so it caps nobody")
	case len(capping) == 0:
		obstacle(api.FateNoPolicy, "no policy is in force for the package's labels (%s), so it caps nobody", catalog.DescribeLabels(labels))
	}
	switch p, registered := snapshot.Package(e.Package); {
	case eras != nil && !registered:
		o.Notes = append(o.Notes, "the package was deleted: it is offered to nobody, and its impressions keep its last labels")
	case p.Status == policy.Paused:
		o.Notes = append(o.Notes, "the package is paused: it is offered to nobody, and its impressions still count")
	}
	for _, key := range e.Identities {
		if snapshot.Identity(key).Block == catalog.Blocked {
			o.Notes = append(o.Notes, fmt.Sprintf("identity %s is blocked, and counts as never sent", key))
		}
	}

	ctx, cancel := context.WithTimeout(ctx, logsTimeout)
	defer cancel()
	switch outcome, err := r.logs.Foresee(ctx, snapshot, logformat.ImpressionOf(e)); {
	case len(e.Identities) == 0:
		obstacle(api.FateContextOnly, api.WhyContextOnly)
	case err != nil:
		obstacle(api.FateUnknown, "whether it is a duplicate or has a reused token is not known, because the logs cannot be read: try again, and if this lasts run `capline doctor`")
	case outcome == logformat.ContextOnly:
		obstacle(api.FateBlocked, "each of its identities is blocked, erased or a placeholder: it counts as delivery and caps nobody")
	case outcome == logformat.Duplicate:
		obstacle(api.FateDuplicate, "it is a duplicate: a pixel with this id, package and token has arrived already, and firing it again adds nothing")
	case outcome == logformat.ReusedToken:
		obstacle(api.FateReusedToken, "its token is reused: it was first played over %s earlier, so it does not count; a play_window on the package allows longer",
			cmp.Or(window, r.logs.ReplayWindow()))
	case outcome == logformat.Unreadable:
		obstacle(api.FateDeadLetter, "it becomes a dead letter, because the log of one of its identities cannot be decoded")
	case o.Fate == "":
		o.Fate, o.Why = api.FateCounts, "it counts toward caps on "+catalog.DescribeLabels(capping)
	}
	return o
}

// capsAt reports whether an impression at a time counts under a rule, which may be nil.
func capsAt(rule *policy.Rule, at time.Time) bool {
	if rule == nil {
		return false
	}
	p := rule.Policy()
	return p.Window.Unit != policy.Campaign || p.Suppress != policy.Window{} || !at.Before(p.StartsAt) && at.Before(p.EndsAt)
}

func didYouMean(near *catalog.Ref, given catalog.Ref) string {
	switch {
	case near == nil:
		return ""
	case near.Seller == given.Seller:
		return fmt.Sprintf(": did you mean %s?", near.ID)
	}
	return fmt.Sprintf(": did you mean the seller %s?", near.Seller)
}
