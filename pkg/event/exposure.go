package event

import (
	"encoding/hex"
	"errors"
	"fmt"
	"strings"
	"time"

	"example.com/capline/internal/support/setting"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/identity"
	"example.com/capline/pkg/policy"
	"example.com/capline/pkg/seller"
)

// MaxIDLength is the longest impression id, in bytes.
const MaxIDLength = 512

// Nonce is a token's nonce as 16 lowercase hex digits, or empty.
type Nonce string

// NewNonce returns the nonce with the given bytes.
func NewNonce(raw [8]byte) Nonce { return Nonce(hex.EncodeToString(raw[:])) }

// Exposure is one impression, as the exposures topic holds it.
type Exposure struct {
	// Events that agree in ID, Package and Nonce are one impression.
	ID string
	// At is when the impression happened, in Unix milliseconds.
	At      int64
	Package catalog.Ref
	// Identities is empty for a context-only impression.
	Identities []identity.Key
	Nonce      Nonce
	Country    string
}

// AppendKey appends the event's Kafka key to b: its first identity key, else its id.
// It passes over placeholders, which would send many users to one partition.
func (e *Exposure) AppendKey(b []byte) []byte {
	for _, key := range e.Identities {
		if !key.IsPlaceholder() {
			return key.AppendHex(b)
		}
	}
	return append(b, e.ID...)
}

// Append appends the event to b, as MessagePack.
func (e *Exposure) Append(b []byte) []byte {
	w := begin(b, 5+present(string(e.Nonce), e.Country))
	w.textField("impression_id", e.ID)
	w.numberField("at", e.At)
	w.textField("seller_agent_url", string(e.Package.Seller))
	w.textField("package_id", string(e.Package.ID))
	w.keysField("identities", e.Identities)
	w.optionalField("nonce", string(e.Nonce))
	w.optionalField("country", e.Country)
	return w.end()
}

// Validate returns a *Rejection for a field that no reader would accept. It
// trusts the seller, whose type says that it is canonical.
func (e *Exposure) Validate() error {
	switch {
	case e.ID == "" || len(e.ID) > MaxIDLength:
		return invalid("impression_id", fmt.Errorf("must have 1 to %d bytes, and has %d", MaxIDLength, len(e.ID)))
	case e.At <= 0:
		return invalid("at", errors.New("must be a time in Unix milliseconds"))
	case e.Package.Seller == "":
		return invalid("seller_agent_url", errors.New("is absent"))
	case len(e.Identities) > identity.MaxPerImpression:
		return invalid("identities", fmt.Errorf("holds at most %d keys, and has %d", identity.MaxPerImpression, len(e.Identities)))
	case e.Nonce != "" && (len(e.Nonce) != 16 || strings.Trim(string(e.Nonce), "0123456789abcdef") != ""):
		return invalid("nonce", errors.New("must be 16 hex digits"))
	case e.Country != "" && len(e.Country) != 2:
		return invalid("country", errors.New("must be two letters"))
	}
	if err := e.Package.ID.Validate(); err != nil {
		return invalid("package_id", err)
	}
	return nil
}

// CheckTime returns a *Rejection when the event is dated too far from the time
// at which it was produced.
func (e *Exposure) CheckTime(produced time.Time, retention policy.Retention) error {
	switch age := produced.UnixMilli() - e.At; {
	case e.At/1000 > LastSecond: // A producer may have dated its record in the same wrong unit.
		return &Rejection{InFuture, fmt.Sprintf("at is %d, after the year 9999: it is in Unix milliseconds", e.At)}
	case age < -MaxClockSkew.Milliseconds():
		return &Rejection{InFuture, fmt.Sprintf("at is %d, more than %.0f s after the event was produced: it is in Unix milliseconds, and the producer's clock must be right", e.At, MaxClockSkew.Seconds())}
	case age > time.Duration(retention).Milliseconds():
		return &Rejection{TooOld, fmt.Sprintf("at is %d, more than %s (%s) before the event was produced: it is in Unix milliseconds", e.At, setting.Retention, retention)}
	}
	return nil
}

// CheckClock returns a *Rejection when the event is more than MaxAhead ahead of the clock of the
// worker that reads it. CheckTime cannot tell, since the producer's clock dates the record too.
func (e *Exposure) CheckClock(now time.Time) error {
	if ahead := time.UnixMilli(e.At).Sub(now); ahead > MaxAhead {
		return &Rejection{InFuture, fmt.Sprintf("at is %d, %s ahead of the worker's clock: the producer's clock is wrong", e.At, ahead.Round(time.Second))}
	}
	return nil
}

type wireExposure struct {
	V          number `json:"v"`
	ID         text   `json:"impression_id"`
	At         number `json:"at"`
	Seller     text   `json:"seller_agent_url"`
	Package    text   `json:"package_id"`
	Identities []text `json:"identities"`
	Nonce      text   `json:"nonce"`
	Country    text   `json:"country"`
}

func (w *wireExposure) version() number { return w.V }

func (w *wireExposure) read(name []byte, r *reader) {
	switch string(name) {
	case "v":
		w.V = r.number()
	case "impression_id":
		w.ID = r.text()
	case "at":
		w.At = r.number()
	case "seller_agent_url":
		w.Seller = r.text()
	case "package_id":
		w.Package = r.text()
	case "identities":
		w.Identities = list(r, w.Identities, (*reader).text)
	case "nonce":
		w.Nonce = r.text()
	case "country":
		w.Country = r.text()
	default:
		r.skip()
	}
}

// Exposure reads a record of the exposures topic. Any error is a *Rejection.
func (d *Decoder) Exposure(value []byte, format Format) (Exposure, error) {
	w := &d.exposure
	clear(w.Identities)
	*w = wireExposure{Identities: w.Identities[:0]}
	if err := d.decode(value, format, w); err != nil {
		return Exposure{}, err
	}
	url, err := d.sellers.get(w.Seller, seller.Parse)
	if err != nil {
		return Exposure{}, invalid("seller_agent_url", err)
	}
	keys, err := parseKeys(w.Identities)
	if err != nil {
		return Exposure{}, err
	}
	e := Exposure{
		ID:         string(w.ID),
		At:         int64(w.At),
		Package:    catalog.Ref{Seller: url, ID: catalog.PackageID(w.Package)},
		Identities: keys,
		Nonce:      Nonce(strings.ToLower(string(w.Nonce))),
		Country:    string(w.Country),
	}
	return e, e.Validate()
}

func parseKeys(texts []text) ([]identity.Key, error) {
	if len(texts) == 0 {
		return nil, nil
	}
	keys := make([]identity.Key, len(texts))
	for i, t := range texts {
		if err := keys[i].UnmarshalText(t); err != nil {
			return nil, invalid("identities", err)
		}
	}
	return keys, nil
}
