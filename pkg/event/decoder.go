package event

import (
	"encoding/json"
	"fmt"

	"example.com/capline/pkg/policy"
	"example.com/capline/pkg/seller"
)

// Decoder reads events. The zero Decoder is ready. It keeps buffers and caches
// between calls, so give each goroutine its own. What it returns never aliases
// the record.
type Decoder struct {
	reader  reader
	sellers checked[seller.URL]
	labels  checked[policy.Label]

	exposure wireExposure
	cap      wireCap
	change   wireChange
}

// wire is an event as it arrived, before its fields are checked. Both formats
// fill the same wire type, so the checks are written once.
type wire interface {
	// read takes the value of one MessagePack field, and skips those it does not know.
	read(name []byte, r *reader)
	version() number
}

func (d *Decoder) decode(value []byte, format Format, into wire) error {
	if len(value) > MaxSize {
		return &Rejection{TooLarge, fmt.Sprintf("an event has at most %d bytes, and this one has %d", MaxSize, len(value))}
	}
	var err error
	if format == JSON {
		if err = json.Unmarshal(value, into); err != nil {
			err = fmt.Errorf("not a JSON event: %w", err)
		}
	} else if err = d.reader.readEvent(value, into); err != nil {
		err = fmt.Errorf("not a MessagePack event (JSON needs the header content-type: application/json): %w", err)
	}
	// A later version may have another shape, so the version is the better reason.
	switch v := into.version(); {
	case v != Version && (v != 0 || err == nil):
		return &Rejection{UnknownVersion, fmt.Sprintf("v must be %d, and is %d or absent", Version, v)}
	case err != nil:
		return &Rejection{Malformed, err.Error()}
	}
	return nil
}

// checked remembers texts that have passed an expensive check.
type checked[T ~string] map[string]T

// A topic names far fewer sellers and labels than this; hostile input cannot grow the cache past it.
const maxChecked = 1 << 14

func (c *checked[T]) get(raw []byte, parse func(string) (T, error)) (T, error) {
	if value, ok := (*c)[string(raw)]; ok {
		return value, nil
	}
	value, err := parse(string(raw))
	if err != nil || len(raw) > seller.MaxURLLength { // Padding makes a valid text any length.
		return value, err
	}
	if *c == nil || len(*c) >= maxChecked {
		*c = checked[T]{}
	}
	(*c)[string(raw)] = value
	return value, nil
}
