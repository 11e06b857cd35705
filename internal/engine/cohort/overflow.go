package cohort

import (
	"os"

	"example.com/capline/internal/engine/logformat"
	"example.com/capline/pkg/identity"
)

// overflow keeps the anchors that do not fit a walk's first page in a temporary file, sorted
// roughly by rank. Each later page then reads its own share of them, and not the whole index again.
type overflow struct {
	file    *os.File
	size    int64
	buckets [buckets]bucket
	// err is the first failure. After it, the overflow is of no use.
	err error
}

// 256 buckets of a page each hold 500 million anchors. Beyond that, a bucket is read for each of its pages.
const (
	buckets = 256
	// blockSize keeps the blocks that are not yet written to 8 MB in all.
	blockSize = 32 << 10
)

type bucket struct {
	// blocks has where its full blocks are in the file.
	blocks    []int64
	unwritten []byte
}

func bucketOf(key identity.Key) int { return int(logformat.Rank(key) >> 56) }

func (o *overflow) add(key identity.Key) {
	if o.err != nil {
		return
	}
	b := &o.buckets[bucketOf(key)]
	if b.unwritten = append(b.unwritten, key[:]...); len(b.unwritten) == blockSize {
		o.err = o.write(b)
	}
}

func (o *overflow) write(b *bucket) (err error) {
	if o.file == nil {
		if o.file, err = os.CreateTemp("", "capline-sweep-"); err != nil {
			return err
		}
		// Without a name, its keys go with the process, however that ends.
		if err := os.Remove(o.file.Name()); err != nil {
			return err
		}
	}
	_, err = o.file.Write(b.unwritten)
	b.blocks, b.unwritten, o.size = append(b.blocks, o.size), b.unwritten[:0], o.size+blockSize
	return err
}

// list passes on the anchors from an anchor's bucket on, for as long as more are wanted after a bucket.
func (o *overflow) list(from identity.Key, found func([]identity.Key), wantsMore func() bool) error {
	block, keys := make([]byte, blockSize), make([]identity.Key, 0, blockSize/identity.KeySize)
	pass := func(data []byte) {
		for keys = keys[:0]; len(data) > 0; data = data[identity.KeySize:] {
			keys = append(keys, identity.Key(data))
		}
		found(keys)
	}
	for _, b := range o.buckets[bucketOf(from):] {
		for _, offset := range b.blocks {
			if _, err := o.file.ReadAt(block, offset); err != nil {
				return err
			}
			pass(block)
		}
		if pass(b.unwritten); !wantsMore() {
			break
		}
	}
	return nil
}

func (o *overflow) close() {
	if o.file != nil {
		o.file.Close()
	}
}
