package pixel

import (
	"strings"

	"github.com/maypok86/otter/v2"

	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/seller"
)

// packageCacheBytes holds about 100,000 tags of the usual size.
const packageCacheBytes = 32 << 20

// claim is what a pixel says about its package, as it was spelled. All the
// pixels of one tag make the same claim.
type claim struct {
	seller, id, idAsSent, signature string
}

// packages finds out which package a pixel is for, and remembers claims that held.
type packages struct {
	signatures Signatures
	held       *otter.Cache[claim, catalog.Ref]
}

func newPackages(signatures Signatures) *packages {
	const entryOverhead = 200
	return &packages{signatures, otter.Must(&otter.Options[claim, catalog.Ref]{
		MaximumWeight: packageCacheBytes,
		Weigher: func(c claim, _ catalog.Ref) uint32 {
			return uint32(entryOverhead + 2*len(c.seller) + len(c.id) + len(c.idAsSent) + len(c.signature))
		},
	})}
}

// resolve returns the package that v is for. With an error, the result has no
// id, and has the seller if that could be read.
func (p *packages) resolve(v *Values) (catalog.Ref, error) {
	if ref, ok := p.held.GetIfPresent(claim{v.Seller, v.Package, v.packageAsSent, v.Signature}); ok {
		return ref, nil
	}
	// The values are slices of a URL, which the cache must not keep with its token.
	c := claim{strings.Clone(v.Seller), strings.Clone(v.Package), strings.Clone(v.packageAsSent), strings.Clone(v.Signature)}
	if Absent(c.seller) {
		return catalog.Ref{}, refuse(MissingSeller, "seller is missing, or is a macro that was not expanded")
	}
	url, err := seller.Parse(unbendSeller(c.seller))
	if err != nil {
		return catalog.Ref{}, refuse(BadSeller, "%v", err)
	}
	id, err := p.signedID(url, c)
	if err != nil {
		return catalog.Ref{Seller: url}, err
	}
	if err := id.Validate(); err != nil {
		return catalog.Ref{Seller: url}, refuse(BadPackage, "pkg: %v", err)
	}
	ref := catalog.Ref{Seller: url, ID: id}
	p.held.Set(c, ref)
	return ref, nil
}

func (p *packages) signedID(url seller.URL, c claim) (catalog.PackageID, error) {
	sig, id := CleanBase64(c.signature), trim(c.id)
	signs := func(id catalog.PackageID) bool { return p.signatures.signs(sig, catalog.Ref{Seller: url, ID: id}) }

	// An id may itself hold a plus or a percent sign, or look like a macro. A
	// signature for exactly one reading of it settles which was meant.
	for _, reading := range []string{id, trim(c.idAsSent), strings.ReplaceAll(id, " ", "+"), trim(strings.ReplaceAll(id, "+", " "))} {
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
