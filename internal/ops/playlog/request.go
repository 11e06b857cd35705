package playlog

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"example.com/capline/internal/support/unescape"
	"example.com/capline/pkg/pixel"
)

// request is what a row says of an HTTP request.
type request struct{ method, url string }

// cloudFrontEscapes undoes what CloudFront does to a URL in its log. It escapes more than
// these, such as braces, but a pixel reads those alike either way.
var cloudFrontEscapes = strings.NewReplacer("%25", "%", "%23", "#", "%5C", `\`, "%5c", `\`)

// request returns the row's request, or false if the row has the pixel's values in columns
// of their own. A URL beside those is a page's.
func (r *row) request(v *values) (request, bool) {
	if !v.at.hasURL() || v.at.has(sellerColumn) && v.at.has(packageColumn) && v.at.has(tokenColumn) {
		return request{}, false
	}
	q := request{v.cell[methodColumn], v.cell[urlColumn]}
	if method, target, found := strings.Cut(cmp.Or(v.cell[requestColumn], q.url), " "); found && strings.Trim(method, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") == "" {
		q = request{method, target}
		if end := strings.LastIndex(target, " HTTP/"); end >= 0 {
			q.url = target[:end]
		}
	}
	q.url = cmp.Or(q.url, v.cell[requestColumn])
	if query := v.cell[queryColumn]; query != "" && query != "-" && !strings.Contains(q.url, "?") {
		q.url += "?" + strings.TrimPrefix(query, "?")
	}
	if slices.ContainsFunc(r.headings, heading.inCloudFront) {
		q.url = cloudFrontEscapes.Replace(q.url)
	}
	if !strings.ContainsAny(q.url, "/=") { // The whole URL was encoded, as one value.
		q.url = unescape.Percent(q.url)
	}
	// A JSON object with a package may be a context-only play. A table says by its header what its rows are.
	isPlay := v.at.has(tokenColumn) && v.at.has(packageColumn) || r.object != "" && v.at.has(packageColumn)
	return q, q.isPixel() || !isPlay && !slices.ContainsFunc(r.cells, isToken)
}

// isToken reports whether a cell is a token, and not a URL that has one.
func isToken(cell string) bool {
	return !strings.ContainsAny(cell, "/=% ") && sealedToken.MatchString(cell)
}

// isPixel also takes a URL without its scheme, a path under a prefix that a proxy strips, and a query alone.
func (q request) isPixel() bool {
	if pixel.HasPath(q.url) {
		return true
	}
	path, query, _ := strings.Cut(q.url, "?")
	if path == "" || strings.Contains(path, "=") && !strings.HasPrefix(path, "/") && !strings.HasPrefix(path, "http") {
		path, query = pixel.Path, q.url
	}
	return strings.HasSuffix(path, pixel.Path) && strings.Contains(query, "seller=")
}

// isIgnored reports whether ingest counts no such request, whatever its URL.
func (r *row) isIgnored(q request) bool {
	if method := strings.ToUpper(q.method); method != "" && method != http.MethodGet && method != http.MethodPost {
		return true
	}
	for i, cell := range r.cells {
		if r.headings[i].column == purposeColumn && pixel.IsPrefetch(cell) {
			return true
		}
	}
	return false
}

// loggedPixel returns the values that ingest took, or would have taken, from a request. They
// are not tidied as a table's cells are, so that they give the id that the live pixel got.
func (im *Importer) loggedPixel(r *row, v *values, q request) (p pixel.Values, _ Omission, err error) {
	switch {
	case q.url == "" && !v.at.has(statusColumn):
		return p, "", refuse(MalformedRow, "url has no value")
	case !q.isPixel():
		return p, NotAPixel, nil
	case r.isIgnored(q):
		return p, Ignored, nil
	}
	if p, err = pixel.ParseURL(q.url); err != nil {
		return p, "", err
	}
	if key := v.cell[keyColumn]; !pixel.Absent(key) {
		p.IdempotencyKey = key
	}
	if isNamed(&p) {
		return p, "", nil
	}
	// Ingest gives such a pixel a random id, which no log has. Only the status tells whether it has counted.
	switch status := v.cell[statusColumn]; {
	case len(status) == 3 && status[0] == '2' && !im.withoutIngest:
		return p, Answered, nil
	case len(status) == 3 && status[0] == '3' && status != "304":
		return p, Redirected, nil
	}
	p.ImpressionID, err = r.ownID(v)
	return p, "", err
}

// isNamed reports whether a pixel gets the same id each time that it is read.
func isNamed(p *pixel.Values) bool {
	return !pixel.Absent(p.ImpressionID) || !pixel.Absent(p.IdempotencyKey)
}
