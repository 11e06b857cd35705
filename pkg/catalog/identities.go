package catalog

import (
	"iter"
	"math"

	"example.com/capline/pkg/identity"
)

// BlockState says whether an identity is blocked: whether it counts as never sent.
type BlockState uint8

// The states.
const (
	NeverBlocked BlockState = iota
	Blocked
	// Unblocked counts again, and only an operator blocks it once more.
	Unblocked
)

// Cause says why Capline blocked an identity by itself. An operator's block has none.
type Cause string

// The causes.
const (
	// Shared has arrived with more than 1,000 different other identities.
	Shared Cause = "shared"
	// Placeholder stands for "no id".
	Placeholder Cause = "placeholder"
)

// Describe says the cause in words.
func (c Cause) Describe() string {
	switch c {
	case Shared:
		return "shared by strangers"
	case Placeholder:
		return `a placeholder for "no id"`
	}
	return "an operator's decision"
}

// IdentityState is what the catalog says of one identity. Its times are Unix milliseconds, or zero.
type IdentityState struct {
	// ErasedUpTo is the time up to which the last erasure forgot its impressions.
	ErasedUpTo int64
	Block      BlockState
	// BlockChangedAt is when it was last blocked or unblocked, and Cause is that of its last block.
	BlockChangedAt int64
	Cause          Cause

	// forgottenUpTo covers erasures, and blocks that have ended.
	forgottenUpTo int64
	// revision is that of its last erasure or block.
	revision Revision
}

// Identity returns what the catalog says of an identity.
func (s *Snapshot) Identity(key identity.Key) IdentityState {
	state, _ := s.identities.Get(string(key[:]))
	return state
}

// BlockedIdentities yields the identities that are blocked now, in order.
func (s *Snapshot) BlockedIdentities() iter.Seq2[identity.Key, IdentityState] {
	return func(yield func(identity.Key, IdentityState) bool) {
		s.identities.Scan(func(key string, state IdentityState) bool {
			return state.Block != Blocked || yield(identity.Key([]byte(key)), state)
		})
	}
}

// HasErasures reports whether any identity was ever erased or blocked.
func (s *Snapshot) HasErasures() bool { return s.lastErasure != nil }

// ErasedSince reports whether any was after a revision.
func (s *Snapshot) ErasedSince(revision Revision) bool {
	return s.lastErasure != nil && s.lastErasure.revision > revision
}

// erasure links to the one before it, so that snapshots share the past.
type erasure struct {
	key      identity.Key
	revision Revision
	before   *erasure
}

// MayHaveErased reports whether any of a signature's identities may have been erased or blocked after a revision.
func (s *Snapshot) MayHaveErased(identities identity.Signature, after Revision) bool {
	const enough = 256 // Among so many, one is nearly certain to seem to be in it.
	for e, n := s.lastErasure, 0; e != nil && e.revision > after; e, n = e.before, n+1 {
		if n == enough || identities.MayHave(e.key) {
			return true
		}
	}
	return false
}

// ErasedUpTo returns the time, in Unix milliseconds, up to which an identity is taken off its
// impressions, and whether it was ever erased or blocked. A block is an erasure that lasts until it is lifted.
func (s *Snapshot) ErasedUpTo(key identity.Key) (int64, bool) {
	state := s.Identity(key)
	if state.Block == Blocked {
		return math.MaxInt64, true
	}
	return state.forgottenUpTo, state.revision > 0
}

func (s *Snapshot) changeIdentity(key identity.Key, c *Change) {
	state := s.Identity(key)
	switch {
	case c.Kind == Erase:
		state.ErasedUpTo = max(state.ErasedUpTo, s.at, c.UpTo)
		state.forgottenUpTo = max(state.forgottenUpTo, state.ErasedUpTo)
		state.revision, s.lastErasure = s.revision, &erasure{key, s.revision, s.lastErasure}
	case c.Kind == Unblock:
		if state.Block == Blocked {
			state.forgottenUpTo = max(state.forgottenUpTo, s.at)
		}
		state.Block, state.BlockChangedAt = Unblocked, s.at
	case c.Cause == "" || state.Block == NeverBlocked:
		state.Block, state.BlockChangedAt, state.Cause = Blocked, s.at, c.Cause
		state.revision, s.lastErasure = s.revision, &erasure{key, s.revision, s.lastErasure}
	}
	s.identities.Set(string(key[:]), state)
}
