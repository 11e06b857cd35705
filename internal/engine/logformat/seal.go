package logformat

import (
	"encoding/binary"
	"math"
	"slices"
	"sort"

	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/identity"
)

// Sealing is a log whose older impressions have left its head.
type Sealing struct {
	Head    []byte
	Summary *Summary
	// Moved is those impressions, as a segment for the sealed part.
	Moved []byte
}

// Before counts the rows of a resolved draft that are from before a time.
func (d *Draft) Before(at int64) int {
	return sort.Search(len(d.rows), func(i int) bool { return d.rows[i].at >= at })
}

// Seal moves the first n rows of a resolved draft out of its head, or all of them if the rest bear on those.
// If the draft has a summary the new one extends it. Otherwise the draft is the whole log, whose
// sealed part has the given number of records outside its first segment.
func (d *Draft) Seal(n, appended int, limits Limits) Sealing {
	decoder := Decoder{Limits: limits}
	summary := decoder.ReadSummary(d.owner, d.summarize(d.rows[:n], appended, limits))
	if slices.ContainsFunc(d.rows[n:], func(r row) bool { return r.stays() && !summary.precedes(r.at, r.id, r.nonce) }) {
		return d.Seal(len(d.rows), appended, limits)
	}
	return Sealing{Head: WithSegment(summary.seal, d.encode(d.rows[n:], false)), Summary: summary, Moved: d.encode(d.rows[:n], false)}
}

// summarize writes a summary of the draft's own, if it has one, and of some rows.
func (d *Draft) summarize(rows []row, appended int, limits Limits) []byte {
	old := d.summary
	if old == nil {
		old = &Summary{summaryHeader: summaryHeader{oldest: math.MaxInt64, appended: int64(appended - len(rows))}}
	}
	header := summaryHeader{
		revision: int64(limits.Snapshot.Revision()), replayWindow: limits.ReplayWindow,
		oldest: old.oldest, newest: old.newest, kinds: old.kinds, appended: max(0, old.appended+int64(len(rows))),
	}
	// The old summary's packages and sets keep their numbers.
	var packages numbering[catalog.Fingerprint]
	for _, pkg := range old.packages {
		packages.of(pkg)
	}
	var counted []*row
	for i := range rows {
		if r := &rows[i]; r.stays() {
			_, kind := tagOf(r.id, r.nonce)
			header.oldest, header.newest, header.kinds = min(header.oldest, r.at), max(header.newest, r.at), header.kinds|kind
			if r.fate == kept {
				counted = append(counted, r)
				packages.of(r.pkg)
			}
		}
	}
	header.oldest = min(header.oldest, header.newest)
	sets, setNumbers := d.setsOf(old.sets, counted)

	data := append(make([]byte, 0, len(old.Bytes)+256+16*len(counted)), sealVersion)
	for _, field := range header.fields() {
		data = binary.AppendUvarint(data, uint64(*field))
	}
	data = binary.AppendUvarint(binary.AppendUvarint(data, uint64(len(packages.values))), uint64(old.count+len(counted)))
	dictionary, _ := d.writeSegment(d.owner, sets, 0)
	data = append(data, dictionary...)
	for _, pkg := range packages.values {
		data = appendBits(data, uint64(pkg), fingerprintSize)
	}
	data = append(data, old.times[:old.count*timeSize]...)
	for _, r := range counted {
		data = appendBits(data, uint64(r.at-header.oldest), timeSize)
	}
	data = appendColumn(data, widthFor(max(1, len(packages.values))), old.packageNumbers, old.count, counted, func(r *row) int32 { return packages.of(r.pkg) })
	data = appendColumn(data, widthFor(max(1, len(sets))), old.setNumbers, old.count, counted, func(r *row) int32 { return setNumbers[r.set] })
	data = append(data, old.tags...)
	for _, r := range counted {
		t, _ := tagOf(r.id, r.nonce)
		data = append(data, t[:]...)
	}
	return data
}

// setsOf returns the sets of a summary that has some already and gains some rows, and the number in it of each of the draft's.
func (d *Draft) setsOf(old []identity.Set, rows []*row) (sets []identity.Set, numbers []int32) {
	var all numbering[identity.Set]
	for _, set := range old {
		all.of(set)
	}
	numbers = make([]int32, len(d.sets.values))
	for _, r := range rows {
		numbers[r.set] = all.of(d.identities(r))
	}
	return all.values, numbers
}

func appendBits(data []byte, value uint64, size int) []byte {
	return le.AppendUint64(data, value)[:len(data)+size]
}

// appendColumn writes the first count numbers of an old column, and then those of some rows.
func appendColumn(data []byte, width int, old column, count int, rows []*row, number func(*row) int32) []byte {
	if old.width == width {
		data = append(data, old.data[:count*width]...)
	} else {
		for i := range count {
			data = appendBits(data, uint64(old.at(i)), width)
		}
	}
	for _, r := range rows {
		data = appendBits(data, uint64(number(r)), width)
	}
	return data
}
