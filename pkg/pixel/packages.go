package pixel

import (
	"strings"

	"example.com/capline/internal/support/blank"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/seller"
)

// recentTags is how many checked tags are remembered, at least. A seller's URL
// is short, but may have 2 kB, so this bounds their memory at 80 MB.
const recentTags = 1 << 14

// packages finds out which package a pixel is for. All the pixels of one tag
// spell that alike, so each spelling is checked once.
type packages struct {
	signatures Signatures
	cache      *cache[catalog.Ref]
}

func newPackages(signatures Signatures) *packages {
	return &packages{signatures, newCache[catalog.Ref](recentTags)}
}

// resolve returns the package that v is for. With an error, the result has no
// id, and has the seller if that could be read.
func (p *packages) resolve(v *Values) (catalog.Ref, error) {
	return p.cache.get(digestOf(v.Seller, v.Package, v.packageAsSent, v.Signature), func() (catalog.Ref, error) { return p.check(v) })
}

func (p *packages) check(v *Values) (catalog.Ref, error) {
	if Absent(v.Seller) {
		return catalog.Ref{}, refuse(MissingSeller, "seller is missing, or is a macro that was not expanded")
	}
	url, err := seller.Parse(unescapeSeller(v.Seller))
	if err != nil {
		return catalog.Ref{}, refuse(BadSeller, "%v", err)
	}
	id, err := p.signedID(url, v)
	if err != nil {
		return catalog.Ref{Seller: url}, err
	}
	if err := id.Validate(); err != nil {
		return catalog.Ref{Seller: url}, refuse(BadPackage, "pkg: %v", err)
	}
	// The id is a slice of a URL, which must not be remembered with its token.
	return catalog.Ref{Seller: url, ID: catalog.PackageID(strings.Clone(string(id)))}, nil
}

func (p *packages) signedID(url seller.URL, v *Values) (catalog.PackageID, error) {
	sig, id := CleanBase64(v.Signature), blank.Trim(v.Package)
	signs := func(id catalog.PackageID) bool { return p.signatures.signs(sig, catalog.Ref{Seller: url, ID: id}) }

	// An id may itself hold a plus or a percent sign, or look like a macro. A
	// signature for exactly one reading of it shows which was meant.
	for _, reading := range []string{id, blank.Trim(v.packageAsSent), strings.ReplaceAll(id, " ", "+"), blank.Trim(strings.ReplaceAll(id, "+", " "))} {
		if reading := catalog.PackageID(reading); reading != "" && reading != AnyPackage && signs(reading) {
			return reading, nil
		}
	}
	switch {
	case Absent(id) || catalog.PackageID(id) == AnyPackage:
		return "", refuse(MissingPackage, "pkg is missing, or is a macro that was not expanded")
	case signs(AnyPackage), p.signatures.AllowUnsigned && (sig == "" || len(p.signatures.secrets()) == 0):
		return catalog.PackageID(id), nil
	case sig == "":
		return "", refuse(MissingSignature, `sig is missing: "capline tag" makes a signed URL`)
	default:
		return "", refuse(BadSignature, "sig is not the signature of this seller and pkg")
	}
}
