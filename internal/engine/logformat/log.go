package logformat

import (
	"iter"
	"slices"

	"example.com/capline/pkg/identity"
)

// Log is one identity's impressions, ready to be read. It never changes.
type Log struct {
	segment
	// Unreadable says that the stored log could not be decoded. It then counts as empty.
	Unreadable bool
	// Reused is the impressions that do not count because their token was reused, oldest first.
	Reused []Impression
	// summary stands for the older impressions, if the log was read without its sealed part.
	summary *Summary
}

// Decoder reads stored logs, without what its snapshot says is erased or blocked.
type Decoder struct {
	Limits
	draft Draft
}

// Decode returns an owner's log. It aliases what is stored.
func (d *Decoder) Decode(owner identity.Key, stored Stored) (log Log) {
	data := stored.Segments()
	if len(data) == 0 {
		return Log{}
	}
	var rest []byte
	var err error
	log.segment, rest, err = d.draft.readSegment(owner, data)
	if err == nil && (len(rest) > 0 || d.dependsOnCatalog(&log.segment)) {
		log, err = d.resolve(owner, data)
	}
	for len(log.records) > 0 && log.records[0].At() < d.Oldest {
		log.records = log.records[1:]
	}
	log.Unreadable, log.summary = err != nil, stored.Summary
	return log
}

// dependsOnCatalog reports whether other records of a segment may count now than did when it was written.
func (d *Decoder) dependsOnCatalog(s *segment) bool {
	playWindows := d.Snapshot.HasPlayWindows()
	for i := range s.records {
		if r := &s.records[i]; r.shadow() || playWindows && d.Snapshot.EverHadPlayWindow(r.Package()) {
			return true
		}
	}
	return NamesErased(d.Snapshot, s.sets...)
}

// resolve is for a log that cannot be read as it is stored.
func (d *Decoder) resolve(owner identity.Key, data []byte) (log Log, err error) {
	if err := d.draft.Load(owner, Stored{Sealed: data}); err != nil {
		return log, err
	}
	d.draft.Redact(d.Snapshot)
	d.draft.Resolve(d.Limits)
	for i := range d.draft.rows {
		if r := &d.draft.rows[i]; r.fate == shadowed && r.outcome == ReusedToken {
			log.Reused = append(log.Reused, d.draft.impression(r))
		}
	}
	if data = d.draft.Encode(); data != nil {
		log.segment, _, err = d.draft.readSegment(owner, data)
	}
	return log, err
}

// Newest returns the time of the log's last record, whether that counts or not, or zero.
func (l *Log) Newest() int64 {
	if len(l.records) == 0 {
		return 0
	}
	return l.records[len(l.records)-1].At()
}

// All yields all of the log's records, oldest first, also those that do not count.
func (l *Log) All() iter.Seq[Impression] {
	return func(yield func(Impression) bool) {
		for i := range l.records {
			if !yield(l.impression(&l.records[i])) {
				return
			}
		}
	}
}

// Sets lists the sets of identities that the log's impressions carry.
func (l *Log) Sets() []identity.Set { return l.sets }

// Span is the impressions with exactly one set of identities, from Oldest to Newest in Unix milliseconds.
type Span struct {
	Identities     identity.Set
	Oldest, Newest int64
}

// Spans yields a span for each set of identities, of its impressions at or after a time.
func (l *Log) Spans(since int64) iter.Seq[Span] {
	return func(yield func(Span) bool) {
		var few [8]Span // Most logs have no more sets, and then need no allocation.
		spans := append(few[:0], make([]Span, len(l.sets))...)
		for i := range slices.Backward(l.records) {
			at, set := l.records[i].At(), l.records[i].set()
			if at < since {
				break
			}
			if set < len(spans) {
				spans[set].Oldest, spans[set].Newest = at, max(spans[set].Newest, at)
			}
		}
		for i, span := range spans {
			span.Identities = l.sets[i]
			if span.Newest != 0 && !yield(span) {
				return
			}
		}
	}
}

// Addition says that a batch has added impressions to a log.
type Addition struct {
	Owner identity.Key
	// Since is the time of the earliest of them, in Unix milliseconds.
	Since int64
	// HasDuplicate says that the log already had one of them, so the batch may be a retry.
	HasDuplicate bool
}
