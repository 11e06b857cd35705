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

// cache keeps the outcomes for the most recent keys: at least limit of them, and
// at most twice that. It computes each once, even when several callers ask together.
//
// A token is used a few times within seconds and then never again. A general
// cache ranks what it holds by frequency, which does not help here, and its
// bookkeeping measured a tenth of a pixel's CPU.
type cache[V any] struct {
	limit int

	mu           sync.Mutex
	newer, older map[digest]*outcome[V]
}

type outcome[V any] struct {
	once  sync.Once
	value V
	err   error
}

func newCache[V any](limit int) *cache[V] {
	return &cache[V]{limit: limit, newer: map[digest]*outcome[V]{}, older: map[digest]*outcome[V]{}}
}

func (c *cache[V]) get(key digest, compute func() (V, error)) (V, error) {
	o := c.outcome(key)
	o.once.Do(func() { o.value, o.err = compute() })
	return o.value, o.err
}

func (c *cache[V]) outcome(key digest) *outcome[V] {
	c.mu.Lock()
	defer c.mu.Unlock()
	o := c.newer[key]
	if o != nil {
		return o
	}
	if o = c.older[key]; o == nil {
		o = new(outcome[V])
	}
	if len(c.newer) >= c.limit {
		c.newer, c.older = c.older, c.newer
		clear(c.newer)
	}
	c.newer[key] = o
	return o
}
