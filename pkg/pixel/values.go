package pixel

import (
	"slices"
	"strings"

	"example.com/capline/internal/support/absent"
	"example.com/capline/internal/support/unescape"
)

// Path is where ingest serves the pixel.
const Path = "/imp"

// MaxURLLength is the most bytes in a pixel's URL.
const MaxURLLength = 16 << 10

// Values are a pixel's parameters. Any of them may be [Absent], or have stray
// whitespace or padding; the Reader handles that.
type Values struct {
	Seller       string
	Package      string
	Token        string // tmpx
	Token2       string // tmpx2, the rest of a token that needs two slots
	ImpressionID string
	Signature    string
	// IdempotencyKey makes the id of an impression that has none, so that a
	// retry repeats it. In a URL it is idem.
	IdempotencyKey string

	// packageAsSent is Package decoded exactly once. They differ when the URL
	// was encoded twice, or when the id itself looks encoded.
	packageAsSent string
}

// HasPath reports whether a URL or a request's target has the pixel's path, whatever
// became of the "?" after it.
func HasPath(target string) bool {
	if !strings.HasPrefix(target, "/") { // A proxy may send the whole URL.
		_, target, _ = strings.Cut(target, "://")
		target = target[max(0, strings.IndexByte(target, '/')):]
	}
	rest, found := strings.CutPrefix(strings.TrimLeft(target, "/"), Path[1:])
	rest = strings.TrimPrefix(rest, "/")
	return found && (rest == "" || strings.ContainsAny(rest[:1], "?;&#%"))
}

// IsPrefetch reports whether the value of a header such as Sec-Purpose says that a
// browser is loading ahead, so that nobody has seen the ad.
func IsPrefetch(purpose string) bool {
	purpose = strings.ToLower(purpose)
	return strings.Contains(purpose, "prefetch") || strings.Contains(purpose, "prerender") || strings.Contains(purpose, "preview")
}

// ParseURL finds the values in a pixel's URL, request target or query. It
// undoes what happens to a URL on its way through ad servers and players:
//
//   - escaping for XML, HTML or JSON, any number of times
//   - percent-encoding of a value, or of the whole query, more than once
//   - ";" as the separator, and a raw "#", which does not end the query
//
// Of a repeated parameter it takes the first that is not absent. The only
// error is an [*event.Rejection] for a URL longer than MaxURLLength.
func ParseURL(url string) (Values, error) {
	if len(url) > MaxURLLength {
		return Values{}, ErrURLTooLong
	}
	values, complete := split(url)
	for layers := 0; !complete && layers < unescape.MaxLayers && strings.Contains(url, "%"); layers++ {
		// Only when the URL makes no sense as it stands: otherwise an encoded page
		// URL in another parameter could pass its own parameters off as ours.
		url = unescape.Percent(url)
		var deeper Values
		if deeper, complete = split(url); complete {
			values = deeper
		}
	}
	return values, nil
}

// split reads the parameters of a URL. It is complete when it has a seller and a
// package, and no separator is left inside a value that cannot hold one.
func split(url string) (v Values, complete bool) {
	url = unescape.Repeatedly(url, unescape.Markup)
	url = strings.ReplaceAll(url, ";", "&")
	// Each value is tested with Absent at most once, or a long one with many repeats after it would take seconds.
	found := make([]*string, 0, 8)
	for piece := range strings.SplitSeq(url, "&") {
		name, value, _ := strings.Cut(piece, "=")
		switch field := v.field(name); {
		case field == nil || slices.Contains(found, field):
		case *field == "" || Absent(*field):
			*field = value
		default:
			found = append(found, field)
		}
	}
	complete = v.Seller != "" && v.Package != "" && !strings.Contains(v.Signature, "%26") && !strings.Contains(v.Token, "%26")

	v.Seller = unescape.Percent(v.Seller)
	v.packageAsSent, v.Package = decodeText(v.Package)
	_, v.ImpressionID = decodeText(v.ImpressionID)
	_, v.IdempotencyKey = decodeText(v.IdempotencyKey)
	return v, complete
}

func (v *Values) field(name string) *string {
	if !absent.IsPlain(name) {
		// The first name follows the path, and others may follow the remains of "&amp;".
		name = unescape.Repeatedly(name, unescape.Percent)
		name = strings.TrimFunc(name[strings.LastIndexAny(name, "?;#")+1:], isBlankOrPlus)
	}
	switch name {
	case "seller":
		return &v.Seller
	case "pkg":
		return &v.Package
	case "tmpx":
		return &v.Token
	case "tmpx2":
		return &v.Token2
	case "imp_id":
		return &v.ImpressionID
	case "sig":
		return &v.Signature
	case "idem":
		return &v.IdempotencyKey
	}
	return nil
}

// decodeText decodes free text once, as a form does, and then for as long as it looks encoded.
func decodeText(text string) (once, fully string) {
	once = unescape.Percent(strings.ReplaceAll(text, "+", " "))
	return once, unescape.Repeatedly(once, unescape.Percent)
}
