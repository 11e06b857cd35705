package pixel

import (
	"crypto/sha256"
	"encoding/binary"
	"sync"
)

// digest stands for some texts, so that a cache has keys of one size and holds no token.
type digest [16]byte

func digestOf(texts ...string) digest {
	var scratch [512]byte
	joined := scratch[:0]
	for _, text := range texts {
		joined = append(binary.AppendUvarint(joined, uint64(len(text))), text...)
	}
	sum := sha256.Sum256(joined)
	return digest(sum[:])
}

// recent remembers the outcomes of the last limit to twice limit distinct
// questions, and works each out once even when several callers ask together.
//
// A token is used a few times within seconds and then never again. A general
// cache ranks its entries by frequency, which does not help here, and its
// bookkeeping measured a tenth of a pixel's CPU.
type recent[V any] struct {
	limit int

	mu           sync.Mutex
	newer, older map[digest]*outcome[V]
}

type outcome[V any] struct {
	once  sync.Once
	value V
	err   error
}

func newRecent[V any](limit int) *recent[V] {
	return &recent[V]{limit: limit, newer: map[digest]*outcome[V]{}, older: map[digest]*outcome[V]{}}
}

func (r *recent[V]) get(question digest, answer func() (V, error)) (V, error) {
	o := r.outcome(question)
	o.once.Do(func() { o.value, o.err = answer() })
	return o.value, o.err
}

func (r *recent[V]) outcome(question digest) *outcome[V] {
	r.mu.Lock()
	defer r.mu.Unlock()
	o := r.newer[question]
	if o != nil {
		return o
	}
	if o = r.older[question]; o == nil {
		o = new(outcome[V])
	}
	if len(r.newer) >= r.limit {
		r.newer, r.older = r.older, r.newer
		clear(r.newer)
	}
	r.newer[question] = o
	return o
}
