package event

import (
	"sync"

	"github.com/vmihailenco/msgpack/v5"

	"example.com/capline/pkg/identity"
)

// writer appends MessagePack values to a slice. Appending cannot fail, so the
// encoder's errors are dropped.
//
// It encodes an exposure with no allocation, where msgpack.Marshal makes five
// and takes about three times as long (BenchmarkLibraryAlone).
type writer struct {
	out     []byte
	encoder *msgpack.Encoder
}

var writers = sync.Pool{New: func() any {
	w := &writer{}
	w.encoder = msgpack.NewEncoder(w)
	return w
}}

// begin starts an event that has the given number of fields besides "v".
func begin(out []byte, fields int) *writer {
	w, _ := writers.Get().(*writer)
	w.out = out
	w.object(1 + fields)
	w.numberField("v", Version)
	return w
}

// end returns the bytes and gives the writer back.
func (w *writer) end() []byte {
	out := w.out
	w.out = nil
	writers.Put(w)
	return out
}

func (w *writer) Write(p []byte) (int, error) {
	w.out = append(w.out, p...)
	return len(p), nil
}

func (w *writer) WriteByte(b byte) error {
	w.out = append(w.out, b)
	return nil
}

func (w *writer) object(fields int) { _ = w.encoder.EncodeMapLen(fields) }
func (w *writer) text(value string) { _ = w.encoder.EncodeString(value) }

func (w *writer) key(k identity.Key) {
	const str8 = 0xd9 // The library has no call that writes bytes as a str.
	w.out = k.AppendHex(append(w.out, str8, 2*identity.KeySize))
}

func (w *writer) textField(name, value string) {
	w.text(name)
	w.text(value)
}

// optionalField writes a field unless it is empty. present counts such fields.
func (w *writer) optionalField(name, value string) {
	if value != "" {
		w.textField(name, value)
	}
}

func present(values ...string) (n int) {
	for _, value := range values {
		if value != "" {
			n++
		}
	}
	return n
}

func (w *writer) numberField(name string, value int64) {
	w.text(name)
	_ = w.encoder.EncodeInt(value)
}

func (w *writer) flagField(name string, value bool) {
	w.text(name)
	_ = w.encoder.EncodeBool(value)
}

func (w *writer) listField(name string, length int) {
	w.text(name)
	_ = w.encoder.EncodeArrayLen(length)
}

func (w *writer) keysField(name string, keys []identity.Key) {
	w.listField(name, len(keys))
	for _, k := range keys {
		w.key(k)
	}
}
