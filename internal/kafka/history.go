package kafka

import (
	"context"
	"maps"
	"slices"

	"github.com/zeebo/xxh3"

	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/event"
	"example.com/capline/pkg/policy"
	"example.com/capline/pkg/seller"
	"example.com/capline/pkg/stream"
)

// Filter picks changes. A field that is empty picks all.
type Filter struct {
	// Policy picks the changes of this label's policy.
	Policy policy.Label
	// Label picks those too, and those of packages that are given the label.
	Label   policy.Label
	Seller  seller.URL
	Package catalog.PackageID
}

func (f Filter) picks(c catalog.Change) bool {
	return c.Kind != "" && (f.Policy == "" || c.Label == f.Policy) &&
		(f.Label == "" || c.Label == f.Label || slices.Contains(c.Package.Labels, f.Label)) &&
		(f.Seller == "" || c.Package.Seller == f.Seller) && (f.Package == "" || c.Package.ID == f.Package)
}

// digest is hashes of the names in a change or a filter, with 0 for a name that it
// lacks. For 12 bytes a change, a search decodes few records that it does not want.
type digest struct {
	policy, seller, pkg uint16
	// labels is a Bloom filter.
	labels uint32
}

func hashName[T ~string](name T) uint16 {
	if name == "" {
		return 0
	}
	return max(1, uint16(xxh3.HashString(string(name))))
}

func labelBits(label policy.Label) uint32 {
	if label == "" {
		return 0
	}
	h := xxh3.HashString(string(label))
	return 1<<(h%32) | 1<<(h>>8%32) | 1<<(h>>16%32) | 1<<(h>>24%32)
}

func digestOf(c catalog.Change) digest {
	d := digest{hashName(c.Label), hashName(c.Package.Seller), hashName(c.Package.ID), labelBits(c.Label)}
	for _, label := range c.Package.Labels {
		d.labels |= labelBits(label)
	}
	return d
}

// mayPick is true if the filter with this digest picks the change, and seldom otherwise.
func (d digest) mayPick(change digest) bool {
	return (d.policy == 0 || d.policy == change.policy) && (d.seller == 0 || d.seller == change.seller) &&
		(d.pkg == 0 || d.pkg == change.pkg) && change.labels&d.labels == d.labels
}

// maxSpan is the most offsets that a search reads in one turn.
const maxSpan = 100_000

// Search returns the newest changes that a filter picks, up to revision last, newest first.
func (c *Catalog) Search(ctx context.Context, filter Filter, last catalog.Revision, limit int) ([]catalog.Change, error) {
	steps := c.stepsSoFar()
	wanted := digest{hashName(filter.Policy), hashName(filter.Seller), hashName(filter.Package), labelBits(filter.Label)}
	candidate := func(offset int64) bool { return wanted.mayPick(steps[offset].digest) }

	// Kafka reads forwards only, so this goes back one span at a time. Spans grow when the filter drops their candidates.
	var found []catalog.Change
	for end, want := min(int64(last), int64(len(steps))), limit; end > 0 && len(found) < limit; want = min(4*want, max(limit, maxSpan/10)) {
		span := lastSpan(end, want, candidate)
		changes, err := c.read(ctx, span, candidate)
		if err != nil {
			return nil, err
		}
		slices.Reverse(changes)
		found, end = append(found, slices.DeleteFunc(changes, func(c catalog.Change) bool { return !filter.picks(c) })...), span.Start
	}
	return found[:min(limit, len(found))], nil
}

// lastSpan returns the range of the last n candidates before end, or of as many as lie within maxSpan.
func lastSpan(end int64, n int, candidate func(offset int64) bool) Range {
	for end > 0 && !candidate(end-1) {
		end--
	}
	span := Range{end, end}
	for offset := end - 1; offset >= max(0, end-maxSpan) && n > 0; offset-- {
		if candidate(offset) {
			span.Start, n = offset, n-1
		}
	}
	return span
}

// Replaced returns, for each of some past changes, the one before it to the same policy or package. It has no Kind if there is none.
func (c *Catalog) Replaced(ctx context.Context, changes []catalog.Change) ([]catalog.Change, error) {
	steps := c.stepsSoFar()
	found := map[catalog.Revision]catalog.Change{}
	for _, change := range changes {
		if previous := steps[change.Revision-1].previous; previous > 0 {
			found[previous] = catalog.Change{}
		}
	}
	// Records that lie close together are read in one turn.
	const near = 5000
	for left := slices.Sorted(maps.Keys(found)); len(left) > 0; {
		n := 1
		for n < len(left) && left[n]-left[n-1] <= near {
			n++
		}
		read, err := c.read(ctx, Range{int64(left[0] - 1), int64(left[n-1])}, func(offset int64) bool {
			_, wanted := found[catalog.Revision(offset+1)]
			return wanted
		})
		if err != nil {
			return nil, err
		}
		for _, change := range read {
			found[change.Revision] = change
		}
		left = left[n:]
	}
	replaced := make([]catalog.Change, len(changes))
	for i, change := range changes {
		replaced[i] = found[steps[change.Revision-1].previous]
	}
	return replaced, nil
}

// SnapshotAt returns the catalog as it was at a revision. It reads the topic up to there.
func (c *Catalog) SnapshotAt(ctx context.Context, revision catalog.Revision) (*catalog.Snapshot, error) {
	snapshot := &catalog.Snapshot{}
	for after := catalog.Revision(0); after < revision; after += maxSpan {
		changes, err := c.History(ctx, after, min(revision, after+maxSpan))
		if err != nil {
			return nil, err
		}
		snapshot = snapshot.Apply(changes...)
	}
	return snapshot, nil
}

// History returns the changes with revisions above after and up to last, oldest first.
func (c *Catalog) History(ctx context.Context, after, last catalog.Revision) ([]catalog.Change, error) {
	return c.read(ctx, Range{int64(max(after, 0)), int64(min(last, c.Snapshot().Revision()))}, func(int64) bool { return true })
}

// read decodes the records of a span that are wanted and were not refused.
// Readers take turns, because each holds tens of MB of fetches.
func (c *Catalog) read(ctx context.Context, span Range, wanted func(offset int64) bool) ([]catalog.Change, error) {
	if err := c.reading.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer c.reading.Release(1)
	var decoder event.Decoder
	var changes []catalog.Change
	steps := c.stepsSoFar()
	err := c.cluster.Read(ctx, stream.PolicyChanges, Ranges{0: span}, func(_ context.Context, batch *Batch) error {
		for _, r := range batch.Records {
			if !wanted(r.Offset) || steps[r.Offset].refused {
				continue
			}
			if change, err := ChangeOf(&decoder, r); err == nil {
				changes = append(changes, change)
			}
		}
		return nil
	})
	return changes, err
}
