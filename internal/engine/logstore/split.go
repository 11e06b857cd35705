package logstore

import (
	"context"
	"sync"

	"example.com/capline/pkg/identity"
	"example.com/capline/pkg/store"
)

// Taking an item out of a list blocks the server for about 10 ns for each item in it. So a list
// of anchors that has grown long is split: further ones go to 256 lists, by their keys' last byte.
const (
	splitAt = 1 << 15
	shards  = 256
	// A reader looks for shards behind a list that has splitMark items. Whoever splits a list adds
	// that many empty ones, which no erasure takes out.
	splitMark = 1 << 13
	// checkEvery is how many items a process adds to a list between looks at its length.
	checkEvery = 1 << 10
)

// inShard returns the shard of a split list that an anchor belongs in.
func (list indexList) inShard(key identity.Key) indexList {
	list.shard = 1 + int(key[identity.KeySize-1])
	return list
}

// splits is what one process knows of the lengths of the lists that it writes to.
type splits struct {
	mu    sync.Mutex
	lists map[indexList]*growth
}

type growth struct {
	unchecked int
	split     bool
}

// maxKnownLists bounds splits, since impressions can name any number of packages.
const maxKnownLists = 1 << 18

// note counts items that are about to be added to a list, and says whether it is known to be split, or is due for a look.
func (s *splits) note(list indexList, items int) (split, due bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.lists == nil || len(s.lists) > maxKnownLists {
		s.lists = map[indexList]*growth{}
	}
	g := s.lists[list]
	if g == nil {
		g = &growth{}
		s.lists[list] = g
	}
	g.unchecked += items
	if due = !g.split && g.unchecked >= checkEvery; due {
		g.unchecked = 0
	}
	return g.split, due
}

func (s *splits) markSplit(list indexList) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lists[list] = &growth{split: true}
}

// isSplit reports whether some more items of a list go to its shards, and splits it if it is time.
func (l *Logs) isSplit(ctx context.Context, list indexList, items int) (bool, error) {
	if list.part == contextPart || list.shard > 0 || l.sealAfter.Load() == 0 {
		return false, nil
	}
	split, due := l.splits.note(list, items)
	if !due {
		return split, nil
	}
	lengths, err := l.store.Lengths(ctx, []string{list.name()})
	if err != nil || lengths[0] < splitAt {
		return false, err
	}
	if err := l.store.Push(ctx, []store.Push{l.pushTo(list, make([]string, splitMark))}); err != nil {
		return false, err
	}
	l.splits.markSplit(list)
	return true, nil
}
