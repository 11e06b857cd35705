package logformat

import (
	"iter"
	"slices"

	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/identity"
)

// Log is one identity's impressions, ready to be read. It never changes.
type Log struct {
	segment
	// Unreadable says that the stored log could not be decoded. It then counts as empty.
	Unreadable bool
}

// Decoder reads stored logs, without what a snapshot says is erased.
type Decoder struct {
	Snapshot *catalog.Snapshot
	Limits   Limits
	draft    Draft
}

// Decode returns an owner's log. It aliases data.
func (d *Decoder) Decode(owner identity.Key, data []byte) Log {
	if len(data) == 0 {
		return Log{}
	}
	s, rest, err := d.draft.readSegment(owner, data)
	if err == nil && (len(rest) > 0 || NamesErased(d.Snapshot, s.sets...)) {
		s, err = d.resolve(owner, data)
	}
	for len(s.records) > 0 && s.records[0].At() < d.Limits.Oldest {
		s.records = s.records[1:]
	}
	return Log{s, err != nil}
}

// resolve is for a log that cannot be read as it is stored.
func (d *Decoder) resolve(owner identity.Key, data []byte) (s segment, err error) {
	if err := d.draft.Load(owner, data); err != nil {
		return s, err
	}
	d.draft.Resolve(d.Limits)
	d.draft.Redact(d.Snapshot)
	if data = d.draft.Encode(); data != nil {
		s, _, err = d.draft.readSegment(owner, data)
	}
	return s, err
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
