package logformat

import "math/bits"

// firsts remembers where each of some hashes first appeared. Most logs hold a
// dozen records, and for them clearing a Go map costs more than all the
// look-ups here.
type firsts struct {
	slots []firstSlot
	shift int
}

type firstSlot struct {
	hash uint64
	// next is the position plus one, so that zero is an empty slot.
	next int
}

// reset forgets everything, and makes room for up to n hashes.
func (f *firsts) reset(n int) {
	width := bits.Len(uint(n)) + 1
	if size := 1 << width; size > cap(f.slots) {
		f.slots = make([]firstSlot, size)
	} else {
		f.slots = f.slots[:size]
		clear(f.slots)
	}
	f.shift = 64 - width
}

// golden spreads a hash's bits into the high ones.
const golden = 0x9e3779b97f4a7c15

// note returns the position at which hash first appeared, which is position itself if it is new.
func (f *firsts) note(hash uint64, position int) int {
	for i := hash * golden >> f.shift; ; i = (i + 1) & uint64(len(f.slots)-1) {
		switch slot := &f.slots[i]; {
		case slot.next == 0:
			*slot = firstSlot{hash, position + 1}
			return position
		case slot.hash == hash:
			return slot.next - 1
		}
	}
}
