package catalog

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"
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
	Seller seller.URL `json:"seller_agent_url" doc:"The seller's agent URL. It is put in AdCP's canonical form, and a bare host gets https://."`
	ID     PackageID  `json:"package_id" doc:"The seller's name for the package, with no control character, and no space at either end."`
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
	return fingerprintOf(r.AppendField(make([]byte, 0, usualFieldSize)))
}

func fingerprintOf(field []byte) Fingerprint { return Fingerprint(xxh3.Hash(field) >> 16) }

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
// As with policy.Policy, its tags are the one definition of its fields.
type Package struct {
	Ref
	Labels     []policy.Label `json:"fcap_keys" doc:"The labels that its impressions count toward."`
	PlayWindow policy.Window  `json:"play_window,omitzero" doc:"How long one answer may be played for, such as 4h for a stitched stream or 7d for a download. Default: the replay window."`
	Status     policy.Status  `json:"active" doc:"False makes the package ineligible for everyone."`
}

// Validate returns a *policy.FieldError for the first thing that is wrong with p.
func (p Package) Validate() error {
	if err := p.Ref.Validate(); err != nil {
		return err
	}
	if err := p.ValidateParsed(); err != nil {
		return err
	}
	for _, label := range p.Labels {
		if err := label.Validate(); err != nil {
			return &policy.FieldError{Field: "fcap_keys", Err: err}
		}
	}
	return nil
}

// ValidateParsed is Validate without its slow checks, for a package whose seller
// came from seller.Parse and whose labels came from policy.ParseLabel.
func (p Package) ValidateParsed() error {
	if err := p.ID.Validate(); err != nil {
		return &policy.FieldError{Field: "package_id", Err: err}
	}
	if len(p.Labels) > MaxLabels {
		return &policy.FieldError{Field: "fcap_keys", Err: fmt.Errorf("a package has at most %d labels, and this one has %d", MaxLabels, len(p.Labels))}
	}
	if err := p.PlayWindow.ValidateExact("play window"); err != nil {
		return &policy.FieldError{Field: "play_window", Err: err}
	}
	return nil
}

// Equal reports whether two packages say the same. The order of labels does not matter, nor does a time's zone.
func (p Package) Equal(other Package) bool {
	if !sameLabels(p.Labels, other.Labels) {
		return false
	}
	a, b := reflect.ValueOf(p), reflect.ValueOf(other)
	for i := range a.NumField() {
		switch mine := a.Field(i).Interface().(type) {
		case []policy.Label:
		case time.Time:
			if theirs, _ := reflect.TypeAssert[time.Time](b.Field(i)); !mine.Equal(theirs) {
				return false
			}
		default:
			if !a.Field(i).Equal(b.Field(i)) {
				return false
			}
		}
	}
	return true
}

// Describe says all of a package but its name in a few words: "campaign:42 advertiser:13, paused".
func (p Package) Describe() string {
	parts := []string{DescribeLabels(p.Labels)}
	if p.PlayWindow != (policy.Window{}) {
		parts = append(parts, "play window "+p.PlayWindow.String())
	}
	if p.Status == policy.Paused {
		parts = append(parts, "paused")
	}
	return strings.Join(parts, ", ")
}

// DescribeLabels lists labels, or says that there are none.
func DescribeLabels(labels []policy.Label) string {
	return cmp.Or(strings.Trim(fmt.Sprint(labels), "[]"), "no labels")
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
