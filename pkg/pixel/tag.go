package pixel

import (
	"errors"
	"fmt"
	"net/url"
	"strings"

	"example.com/capline/internal/support/blank"
	"example.com/capline/pkg/catalog"
)

// Dialect is the macro syntax of the system that a tag is trafficked in.
type Dialect string

// The dialects.
const (
	AdCP            Dialect = "adcp"
	GoogleAdManager Dialect = "gam"
	VAST            Dialect = "vast"
)

// Dialects lists them all.
func Dialects() []Dialect { return []Dialect{AdCP, GoogleAdManager, VAST} }

// Macros are the placeholders in a tag that are filled for each impression.
type Macros struct {
	Package, ImpressionID, Token, Token2, CacheBuster string
}

// Macros returns the dialect's usual placeholders. A publisher may map the
// token's slots to others.
func (d Dialect) Macros() (Macros, error) {
	macros := Macros{"{PACKAGE_ID}", "{IMPRESSION_ID}", "{TMPX}", "{TMPX2}", "{CACHEBUSTER}"}
	switch d {
	case AdCP:
	case GoogleAdManager:
		// The sales agent fills {PACKAGE_ID} before the tag reaches Ad Manager.
		macros.ImpressionID, macros.CacheBuster = "%%PATTERN:tmp_impression_id%%", "%%CACHEBUSTER%%"
		macros.Token, macros.Token2 = "%%PATTERN:tmp_tmpx%%", "%%PATTERN:tmp_tmpx2%%"
	case VAST:
		// The publisher fills AdCP's macros before the document reaches the player.
		macros.CacheBuster = "[CACHEBUSTING]"
	default:
		return Macros{}, fmt.Errorf("a tag's dialect is one of %v", Dialects())
	}
	return macros, nil
}

// Tag is a tracking URL that is ready to traffic.
type Tag struct {
	// Base is where browsers reach ingest, such as https://px.example.
	Base string
	// Package may have AnyPackage as its id, for a creative that serves all of a seller's.
	Package catalog.Ref
	Macros  Macros
}

// URL returns the tag, signed unless there is no secret and unsigned pixels are allowed.
func (t Tag) URL(signatures Signatures) (string, error) {
	base, err := url.Parse(blank.Trim(t.Base))
	if err != nil || base.Scheme != "https" && base.Scheme != "http" || base.Host == "" || strings.ContainsAny(t.Base, "?#") {
		return "", errors.New("the pixel's address must be a URL without a query, such as https://px.example")
	}
	// Some players turn a plus into a space, and others do not.
	id, named := strings.ReplaceAll(url.QueryEscape(string(t.Package.ID)), "+", "%20"), t.Package
	if t.Package.ID == AnyPackage {
		id, named.ID = t.Macros.Package, catalog.PackageID(t.Macros.Package)
	}
	if err := errors.Join(named.Validate(), signatures.Validate()); err != nil {
		return "", err
	}
	query := []string{"seller=" + url.QueryEscape(string(t.Package.Seller))}
	for _, parameter := range [][2]string{
		{"pkg", id}, {"sig", signatures.Sign(t.Package)}, {"imp_id", t.Macros.ImpressionID},
		{"tmpx", t.Macros.Token}, {"tmpx2", t.Macros.Token2}, {"cb", t.Macros.CacheBuster},
	} {
		if parameter[1] != "" {
			query = append(query, parameter[0]+"="+parameter[1])
		}
	}
	return strings.TrimSuffix(strings.TrimRight(base.String(), "/"), Path) + Path + "?" + strings.Join(query, "&"), nil
}
