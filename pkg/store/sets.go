package store

import (
	"cmp"
	"context"
	_ "embed"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/valkey-io/valkey-go"
)

// Sets is sorted sets whose scores are expiries. A set lasts as long as its latest member.
type Sets interface {
	WriteSets(ctx context.Context, writes []SetWrite) error
	// Members returns each set's members that have not expired by this process's clock, in no order.
	// With a *WrongTypeError it still returns those of the other sets.
	Members(ctx context.Context, names []string) ([][]Member, error)
}

// Member is one of a set's.
type Member struct {
	Name     string
	ExpireAt int64
}

// Replace is Overwrite that also deletes the members which are not given. It is only for a SetWrite.
const Replace Mode = "replace"

// SetWrite changes one set, as a HashWrite does a hash. It has no member twice, and may have them reordered.
type SetWrite struct {
	Name    string
	Mode    Mode
	Members []Member
	// Fence may be nil. Neighbours in a batch that share one travel together.
	Fence *Fence
}

//go:embed sets.lua
var setsSource string

var setsScript = newScript(fenceSource + setsSource)

// WriteSets implements Sets.
func (v *Valkey) WriteSets(ctx context.Context, writes []SetWrite) error {
	return writeFenced(ctx, v, setsScript, "zset", writes)
}

func (w SetWrite) target() (string, *Fence) { return w.Name, w.Fence }

func (w SetWrite) addTo(c *scriptCall) {
	slices.SortFunc(w.Members, func(a, b Member) int { return cmp.Compare(b.ExpireAt, a.ExpireAt) })
	members := w.Members
	for w.Mode == Raise && len(members) > fieldsPerGroup { // The script raises with one command.
		c.addMembers(w, members[:fieldsPerGroup])
		members = members[fieldsPerGroup:]
	}
	c.addMembers(w, members)
}

func (c *scriptCall) addMembers(w SetWrite, members []Member) {
	c.keys = append(c.keys, w.Name)
	c.args = append(c.args, string(w.Mode), strconv.Itoa(len(members)))
	for _, m := range members {
		c.args = append(c.args, strconv.FormatInt(m.ExpireAt, 10), m.Name)
	}
}

// Members implements Sets.
func (v *Valkey) Members(ctx context.Context, names []string) ([][]Member, error) {
	all, afterNow := make([][]Member, len(names)), "("+strconv.FormatInt(time.Now().Unix(), 10)
	var others []string
	err := v.each(ctx, len(names), func(i int) valkey.Completed {
		return v.client.B().Zrangebyscore().Key(names[i]).Min(afterNow).Max("+inf").Withscores().Build()
	}, func(i int, r valkey.ValkeyResult) error {
		scores, err := r.AsZScores()
		if isWrongType(err) {
			others = append(others, names[i])
			return nil
		}
		all[i] = make([]Member, len(scores))
		for n, s := range scores {
			if all[i][n] = (Member{s.Member, Never}); s.Score < Never {
				all[i][n].ExpireAt = int64(s.Score)
			}
		}
		return err
	})
	if err == nil && others != nil {
		err = &WrongTypeError{others}
	}
	return all, err
}

// WriteSets implements Sets.
func (m *Memory) WriteSets(_ context.Context, writes []SetWrite) error {
	now := m.lock()
	defer m.mu.Unlock()
	for _, w := range writes {
		if err := m.pass(w.Fence, now); err != nil {
			return err
		}
		set := m.hashToWrite(w.Name, now)
		if w.Mode == Replace {
			clear(set)
		}
		for _, member := range w.Members {
			if w.Mode != Raise || set[member.Name] < member.ExpireAt {
				set[member.Name] = member.ExpireAt
			}
		}
	}
	return nil
}

// Members implements Sets.
func (m *Memory) Members(_ context.Context, names []string) ([][]Member, error) {
	return answer(m, names, func(name string, now int64) (members []Member) {
		set := m.hash(name, now)
		for _, member := range slices.Sorted(maps.Keys(set)) {
			members = append(members, Member{member, set[member]})
		}
		return members
	})
}
