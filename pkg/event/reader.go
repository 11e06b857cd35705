package event

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/vmihailenco/msgpack/v5"
	"github.com/vmihailenco/msgpack/v5/msgpcode"
)

// text is a string field. From MessagePack it aliases the record.
type text []byte

// UnmarshalText implements encoding.TextUnmarshaler.
func (t *text) UnmarshalText(value []byte) error {
	*t = bytes.Clone(value)
	return nil
}

// number is an integer field. Some languages have only floats, so a whole float will do.
type number int64

// UnmarshalJSON implements json.Unmarshaler.
func (n *number) UnmarshalJSON(value []byte) (err error) {
	var f float64
	if err := json.Unmarshal(value, &f); err != nil {
		return err
	}
	*n, err = whole(f)
	return err
}

func whole(f float64) (number, error) {
	if f != math.Trunc(f) || math.Abs(f) > 1<<53 {
		return 0, fmt.Errorf("%v is not a whole number", f)
	}
	return number(f), nil
}

// reader takes MessagePack values off one record. It allocates nothing for a
// length that the record only claims. After an error it returns zeros.
//
// With every field checked, it decodes an exposure in less time and a third of the
// memory that msgpack.Unmarshal needs to check none (BenchmarkLibraryAlone).
type reader struct {
	data    []byte
	source  bytes.Reader
	decoder *msgpack.Decoder
	err     error
}

func (r *reader) readEvent(data []byte, into wire) error {
	r.data, r.err = data, nil
	r.source.Reset(data)
	if r.decoder == nil {
		// A bytes.Reader is read without buffering, so source knows the position.
		r.decoder = msgpack.NewDecoder(&r.source)
	}
	r.fields(into.read)
	if r.err == nil && r.source.Len() > 0 {
		return errors.New("bytes follow the event")
	}
	return r.err
}

// length reads the header of a string, extension, array or map. Each element takes at
// least a byte, which bounds what can be claimed. Nil has no elements.
func (r *reader) length(decode func(*msgpack.Decoder) (int, error)) int {
	if r.err != nil {
		return 0
	}
	n, err := decode(r.decoder)
	if err == nil && n > r.source.Len() {
		err = io.ErrUnexpectedEOF
	}
	if r.err = err; err != nil {
		return 0
	}
	return max(n, 0)
}

// fields calls read for each field of a map.
func (r *reader) fields(read func(name []byte, r *reader)) {
	for n := r.length((*msgpack.Decoder).DecodeMapLen); n > 0 && r.err == nil; n-- {
		name := r.text()
		if r.err != nil {
			return
		}
		if read(name, r); r.err != nil {
			r.err = fmt.Errorf("field %.40q: %w", name, r.err)
		}
	}
}

// list appends each element of an array to into.
func list[T any](r *reader, into []T, read func(*reader) T) []T {
	into = into[:0]
	for n := r.length((*msgpack.Decoder).DecodeArrayLen); n > 0 && r.err == nil; n-- {
		into = append(into, read(r))
	}
	return into
}

// text reads a str, a bin or nil.
func (r *reader) text() text { return r.take(r.length((*msgpack.Decoder).DecodeBytesLen)) }

// take passes over n bytes that length has checked are there, and returns them.
func (r *reader) take(n int) []byte {
	start := len(r.data) - r.source.Len()
	_, _ = r.source.Seek(int64(n), io.SeekCurrent) // Forward from here cannot fail.
	return r.data[start : start+n]
}

// number reads an integer of any width, a whole float or nil.
func (r *reader) number() (n number) {
	if code := r.peek(); code == msgpcode.Float || code == msgpcode.Double {
		var f float64
		if f, r.err = r.decoder.DecodeFloat64(); r.err == nil {
			n, r.err = whole(f)
		}
	} else if r.err == nil {
		var i int64
		i, r.err = r.decoder.DecodeInt64()
		n = number(i)
	}
	return n
}

// flag reads a boolean, or nil, for which it returns fallback.
func (r *reader) flag(fallback bool) (value bool) {
	if r.peek() == msgpcode.Nil || r.err != nil {
		r.skip()
		return fallback
	}
	value, r.err = r.decoder.DecodeBool()
	return value
}

// skip passes over one value. Unlike the library's Skip it does not recurse,
// so nesting costs no stack, and it does not grow the decoder's buffer for good
// toward a length that is only claimed.
func (r *reader) skip() {
	for pending := 1; pending > 0 && r.err == nil; pending-- {
		switch code := r.peek(); {
		case r.err != nil:
		case msgpcode.IsFixedMap(code) || code == msgpcode.Map16 || code == msgpcode.Map32:
			pending += 2 * r.length((*msgpack.Decoder).DecodeMapLen)
		case msgpcode.IsFixedArray(code) || code == msgpcode.Array16 || code == msgpcode.Array32:
			pending += r.length((*msgpack.Decoder).DecodeArrayLen)
		case msgpcode.IsString(code) || msgpcode.IsBin(code):
			r.text()
		case msgpcode.IsExt(code):
			r.take(r.length(extensionLength))
		default:
			r.err = r.decoder.Skip()
		}
	}
}

func extensionLength(d *msgpack.Decoder) (int, error) {
	_, n, err := d.DecodeExtHeader()
	return n, err
}

func (r *reader) peek() (code byte) {
	if r.err == nil {
		code, r.err = r.decoder.PeekCode()
	}
	return code
}
