package catalog

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/zeebo/xxh3"

	"example.com/capline/pkg/policy"
	"example.com/capline/pkg/seller"
)

// Limits of a package.
const (
	MaxPackageIDLength = 256
	MaxLabels          = 64
)

// PackageID is a seller's name for a package. Two sellers may use the same one.
type PackageID string

// Validate says why id cannot name a package, if it cannot.
func (id PackageID) Validate() error {
	switch {
	case id == "":
		return errors.New("the package id is empty")
	case id == "*":
		return errors.New("the package id * is kept for signatures that cover all of a seller's packages")
	case len(id) > MaxPackageIDLength:
		return fmt.Errorf("a package id has at most %d bytes, and this one has %d", MaxPackageIDLength, len(id))
	case !utf8.ValidString(string(id)) || strings.ContainsFunc(string(id), unicode.IsControl):
		return errors.New("the package id holds a control character or bytes that are not UTF-8")
	case strings.TrimSpace(string(id)) != string(id):
		return errors.New("the package id starts or ends with a space")
	}
	return nil
}

// Ref names one package of one seller.
type Ref struct {
	Seller seller.URL `json:"seller_agent_url"`
	ID     PackageID  `json:"package_id"`
}

// Field names a package in an identity's cap state: "<seller>:<id>".
type Field string

// Field returns the package's name in cap state.
func (r Ref) Field() Field { return Field(r.AppendField(make([]byte, 0, usualFieldSize))) }

// AppendField appends the package's Field to b.
func (r Ref) AppendField(b []byte) []byte {
	return append(append(append(b, r.Seller...), ':'), r.ID...)
}

// usualFieldSize is enough to build most fields on the stack.
const usualFieldSize = 192

// Fingerprint is a 48-bit hash of a package's Field, which stands for the
// package in exposure logs. It is a stored format. Snapshot.Check refuses a
// package whose fingerprint another has; among 100,000 packages the chance
// that any two share one is 2 in 100,000.
type Fingerprint uint64

// Fingerprint returns the package's name in exposure logs.
func (r Ref) Fingerprint() Fingerprint {
	return Fingerprint(xxh3.Hash(r.AppendField(make([]byte, 0, usualFieldSize))) >> 16)
}

// Validate returns a *policy.FieldError when r cannot name a package.
func (r Ref) Validate() error {
	canonical, err := seller.Parse(string(r.Seller))
	if err == nil && canonical != r.Seller {
		err = errors.New("the seller URL is not in canonical form: make it with seller.Parse")
	}
	if err != nil {
		return &policy.FieldError{Field: "seller_agent_url", Err: err}
	}
	if err := r.ID.Validate(); err != nil {
		return &policy.FieldError{Field: "package_id", Err: err}
	}
	return nil
}

// sortKey orders packages by seller and then id. Neither can hold a zero byte.
func (r Ref) sortKey() string { return string(r.Seller) + "\x00" + string(r.ID) }

// Package is a seller's package and the labels that its impressions count toward.
type Package struct {
	Ref
	Labels []policy.Label `json:"fcap_keys"`
	Status policy.Status  `json:"active"`
}

// Validate returns a *policy.FieldError for the first thing that is wrong with p.
func (p Package) Validate() error {
	if err := p.Ref.Validate(); err != nil {
		return err
	}
	if len(p.Labels) > MaxLabels {
		return &policy.FieldError{Field: "fcap_keys", Err: fmt.Errorf("a package has at most %d labels, and this one has %d", MaxLabels, len(p.Labels))}
	}
	for _, label := range p.Labels {
		if err := label.Validate(); err != nil {
			return &policy.FieldError{Field: "fcap_keys", Err: err}
		}
	}
	return nil
}

// Equal reports whether two packages say the same. The order of labels does not matter.
func (p Package) Equal(other Package) bool {
	return p.Ref == other.Ref && p.Status == other.Status && sameLabels(p.Labels, other.Labels)
}

func sameLabels(a, b []policy.Label) bool { return includes(a, b) && includes(b, a) }

func includes(all, some []policy.Label) bool {
	return !slices.ContainsFunc(some, func(l policy.Label) bool { return !slices.Contains(all, l) })
}

// distinct returns a copy of labels without repeats, never nil.
func distinct(labels []policy.Label) []policy.Label {
	kept := make([]policy.Label, 0, len(labels))
	for _, label := range labels {
		if !slices.Contains(kept, label) {
			kept = append(kept, label)
		}
	}
	return kept
}
