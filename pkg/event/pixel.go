package event

import "errors"

// Pixel is a still-sealed pixel, as the pixels topic holds it.
type Pixel struct {
	// ID, if there is one, is the pixel's idempotency key.
	ID string
	// URL is the request's target, "/imp?…".
	URL string
	// At is when the pixel fired, in Unix milliseconds.
	At int64
}

// Append appends the event to b, as MessagePack.
func (p *Pixel) Append(b []byte) []byte {
	w := begin(b, 2+present(p.ID))
	w.optionalField("id", p.ID)
	w.textField("url", p.URL)
	w.numberField("at", p.At)
	return w.end()
}

// Validate returns a *Rejection for a field that no reader would accept.
func (p *Pixel) Validate() error {
	switch {
	case p.URL == "":
		return invalid("url", errors.New("is absent"))
	case p.At <= 0:
		return invalid("at", errors.New("must be a time in Unix milliseconds"))
	}
	return nil
}

type wirePixel struct {
	V   number `json:"v"`
	ID  text   `json:"id"`
	URL text   `json:"url"`
	At  number `json:"at"`
}

func (w *wirePixel) version() number { return w.V }

func (w *wirePixel) read(name []byte, r *reader) {
	switch string(name) {
	case "v":
		w.V = r.number()
	case "id":
		w.ID = r.text()
	case "url":
		w.URL = r.text()
	case "at":
		w.At = r.number()
	default:
		r.skip()
	}
}

// Pixel reads a record of the pixels topic. Any error is a *Rejection.
func (d *Decoder) Pixel(value []byte, format Format) (Pixel, error) {
	var w wirePixel
	if err := d.decode(value, format, &w); err != nil {
		return Pixel{}, err
	}
	p := Pixel{ID: string(w.ID), URL: string(w.URL), At: int64(w.At)}
	return p, p.Validate()
}
