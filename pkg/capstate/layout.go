package capstate

import (
	"fmt"
	"slices"
)

// Layout says how cap state is stored. The zero Layout is Packages.
type Layout uint8

// The layouts.
const (
	// Packages has an entry for each package on which an identity is capped. AdCP's identity agent reads it.
	Packages Layout = iota
	// Labels has an identity's capped labels. Its reader must know each package's labels.
	Labels
	// Both is the way from one to the other: both are written, and a cap in either holds.
	Both
)

var layoutNames = []string{Packages: "packages", Labels: "labels", Both: "both"}

func (l Layout) String() string { return layoutNames[l] }

// Has reports whether l is other, or Both.
func (l Layout) Has(other Layout) bool { return l == other || l == Both }

// MarshalText implements encoding.TextMarshaler.
func (l Layout) MarshalText() ([]byte, error) { return []byte(l.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (l *Layout) UnmarshalText(text []byte) error {
	i := slices.Index(layoutNames, string(text))
	if i < 0 {
		return fmt.Errorf("%q is not a layout of cap state: give packages or labels, or both to switch between them", text)
	}
	*l = Layout(i)
	return nil
}

// prefix starts the keys of Packages or of Labels.
func (l Layout) prefix() string {
	if l == Labels {
		return labelsPrefix
	}
	return prefix
}
