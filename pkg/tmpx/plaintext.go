package tmpx

import (
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"time"

	"example.com/capline/pkg/identity"
)

const (
	version = 1
	// headerSize is the version (1), time (4), country (2), nonce (8) and count (1).
	headerSize = 16
)

// Plaintext is what a token holds.
type Plaintext struct {
	Created    time.Time // to the second
	Country    Country
	Nonce      [8]byte // shared by all impressions of one match
	Identities []identity.Token
}

// NewPlaintext returns a Plaintext with a fresh nonce.
func NewPlaintext(created time.Time, country Country, identities ...identity.Token) Plaintext {
	p := Plaintext{Created: created, Country: country, Identities: identities}
	rand.Read(p.Nonce[:])
	return p
}

// MarshalBinary gives the bytes that are sealed.
func (p Plaintext) MarshalBinary() ([]byte, error) {
	created := p.Created.Unix()
	switch {
	case created < 0 || created > math.MaxUint32:
		return nil, errors.New("a token's time must lie between 1970 and 2106")
	case !p.Country.valid():
		return nil, errCountry
	case len(p.Identities) > math.MaxUint8:
		return nil, fmt.Errorf("a token holds at most %d identities", math.MaxUint8)
	}
	b := append(make([]byte, 0, p.size()), version)
	b = binary.BigEndian.AppendUint32(b, uint32(created))
	b = append(b, p.Country...)
	b = append(b, p.Nonce[:]...)
	b = append(b, byte(len(p.Identities)))
	for _, id := range p.Identities {
		if size := id.Type.Size(); size == 0 || size != len(id.Bytes) {
			return nil, fmt.Errorf("%d bytes are not a token of %s", len(id.Bytes), id.Type)
		}
		b = append(append(b, byte(id.Type)), id.Bytes...)
	}
	return b, nil
}

func (p Plaintext) size() int {
	size := headerSize
	for _, id := range p.Identities {
		size += 1 + len(id.Bytes)
	}
	return size
}

// parsePlaintext reads opened bytes. The identities point into them.
func parsePlaintext(b []byte) (Plaintext, error) {
	if len(b) > 0 && b[0] != version {
		return Plaintext{}, fmt.Errorf("%w: its version is %d, not %d", ErrInvalid, b[0], version)
	}
	if len(b) < headerSize {
		return Plaintext{}, fmt.Errorf("%w: its header is cut short", ErrInvalid)
	}
	count, rest := int(b[15]), b[headerSize:]
	p := Plaintext{
		Created:    time.Unix(int64(binary.BigEndian.Uint32(b[1:5])), 0),
		Nonce:      [8]byte(b[7:15]),
		Identities: make([]identity.Token, 0, min(count, identity.MaxPerImpression)),
	}
	// A sealer that knows no country writes anything; its identities still count.
	p.Country, _ = ParseCountry(string(b[5:7]))
	for range count {
		if len(rest) == 0 {
			return Plaintext{}, fmt.Errorf("%w: it has fewer entries than its header counts", ErrInvalid)
		}
		t := identity.Type(rest[0])
		end := 1 + t.Size()
		if t.Size() == 0 {
			break // Only its type says how long an identity is, so the rest cannot be read.
		}
		if len(rest) < end {
			return Plaintext{}, fmt.Errorf("%w: its %s entry is cut short", ErrInvalid, t)
		}
		p.Identities = append(p.Identities, identity.Token{Type: t, Bytes: rest[1:end:end]})
		rest = rest[end:]
	}
	return p, nil
}
