package exposure

import (
	"context"
	"math"
	"slices"

	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/identity"
	"example.com/capline/pkg/store"
)

// Appended is a batch of impressions that is in the logs, and awaits evaluation.
type Appended struct {
	// Outcomes has one for each impression.
	Outcomes []Outcome
	// Size is how many bytes of logs the batch touched. The work and the memory
	// follow it, so callers size their next batch by it.
	Size int

	impressions []Impression
	// history has a place for each log that was written to.
	history *History
	// known holds the logs that were seen after all of the batch's writes, and nil for the others.
	known [][]byte
	// since holds the time of each log's earliest arrival.
	since []int64
}

// arrival is one impression on its way into one log.
type arrival struct {
	impression int32
	// next is the place of the same log's next arrival, or zero after the last.
	next int32
}

// Append puts impressions into the index and then into their identities' logs,
// less the identities that the snapshot says are erased. Repeating it changes
// nothing. Pass the result to Reread.
func (l *Logs) Append(ctx context.Context, snapshot *catalog.Snapshot, impressions []Impression) (*Appended, error) {
	a := &Appended{Outcomes: make([]Outcome, len(impressions)), impressions: impressions}
	return a, l.append(ctx, a, redactAll(snapshot, impressions))
}

// append takes a's impressions as they are stored, without erased identities.
func (l *Logs) append(ctx context.Context, a *Appended, impressions []Impression) error {
	oldest := l.oldest()
	index := l.newIndexWriter()
	arrivals, firsts := a.distribute(impressions, oldest, index)
	names := identity.Names(logPrefix, a.history.keys)
	logs, err := l.store.Get(ctx, names)
	if err != nil {
		return err
	}

	var d draft
	updates, places := make([]store.Update, 0, len(logs)), make([]int, 0, len(logs))
	for i, data := range logs {
		if err := d.load(a.history.keys[i], data); err != nil {
			return l.appendWithout(ctx, a, impressions, logs)
		}
		for n := firsts[i]; n != 0; n = arrivals[n].next {
			d.add(&impressions[arrivals[n].impression], arrivals[n].impression)
		}
		l.settle(&d, oldest)
		a.history.announced = append(a.history.announced, a.since[i])
		if repeated := d.report(a.Outcomes); repeated {
			a.history.announced[i] = math.MinInt64
		}
		index.addArrivals(&d)
		if added := d.encode(true); added != nil {
			updates, places = append(updates, l.update(&d, names[i], data, added)), append(places, i)
		}
		a.Size += len(data)
	}

	// The index goes first: a log entry that it does not know is one that a sweep can miss.
	if err := index.flush(ctx); err != nil {
		return err
	}
	exact, err := l.store.Update(ctx, updates)
	a.known = make([][]byte, len(logs))
	for i := range exact {
		if exact[i] {
			a.known[places[i]] = updates[i].New
		}
	}
	return err
}

// distribute gives each identity a place in the history, and threads its
// arrivals into a list that starts at its element of firsts.
func (a *Appended) distribute(impressions []Impression, oldest int64, index *indexWriter) (arrivals []arrival, firsts []int32) {
	a.history, a.since = newHistory(len(impressions)), nil
	arrivals = make([]arrival, 1, 1+3*len(impressions))
	for n, i := range slices.Backward(impressions) {
		switch {
		case a.Outcomes[n] == Unreadable:
			continue
		case i.Identities == "":
			if a.Outcomes[n] = ContextOnly; i.At >= oldest {
				index.addContextOnly(i)
			}
		}
		for key := range i.Identities.All() {
			place := a.history.place(key)
			if int(place) == len(firsts) {
				firsts, a.since = append(firsts, 0), append(a.since, math.MaxInt64)
			}
			arrivals = append(arrivals, arrival{int32(n), firsts[place]})
			firsts[place] = int32(len(arrivals) - 1)
			a.since[place] = min(a.since[place], i.At)
		}
	}
	return arrivals, firsts
}

// appendWithout starts again without the impressions that have an unreadable
// log, so that each impression is in all of its logs or none.
func (l *Logs) appendWithout(ctx context.Context, a *Appended, impressions []Impression, logs [][]byte) error {
	var d draft
	unreadable := map[identity.Key]bool{}
	for i, data := range logs {
		unreadable[a.history.keys[i]] = d.load(a.history.keys[i], data) != nil
	}
	for n, i := range impressions {
		for key := range i.Identities.All() {
			if unreadable[key] {
				a.Outcomes[n] = Unreadable
			}
		}
	}
	return l.append(ctx, a, impressions)
}

// report gives each arrival the outcome that it has in its anchor's log, and
// says whether any is a duplicate here.
func (d *draft) report(outcomes []Outcome) (repeated bool) {
	for i := range d.entries {
		e := &d.entries[i]
		if e.arrived() && d.anchors(e) {
			outcomes[e.arrival] = e.outcome
		}
		repeated = repeated || e.arrived() && e.outcome == Duplicate
	}
	return repeated
}

func (d *draft) anchors(e *entry) bool {
	return string(d.setOf(e)[:identity.KeySize]) == string(d.owner[:])
}

// longLog is the size from which a log is appended to, and rewritten only when
// that has added an eighth. A shorter one is rewritten each time, which keeps it
// compact and at its exact size; for a long one that would flood the replicas.
const longLog = 4 << 10

func (l *Logs) update(d *draft, name string, old, added []byte) store.Update {
	u := store.Update{Name: name, Added: added, ExpireAt: l.expiry(d.newest())}
	if tail := len(old) - d.head + len(added); len(old) < longLog || tail > d.head/8 {
		u.Rewrite, u.Old, u.New = true, old, added
		if len(old) > 0 {
			u.New = d.encode(false)
		}
	}
	return u
}
