// Package seller puts sellers' agent URLs into AdCP's canonical form, so that
// every spelling of one seller names the same cap state.
package seller

import (
	"errors"
	"fmt"
	"net/netip"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/idna"
)

// MaxURLLength is the longest seller URL, in bytes. Real ones are under 100.
const MaxURLLength = 2048

// URL is a seller's agent URL in canonical form. Parse makes one.
type URL string

var defaultPorts = map[string]uint64{"https": 443, "http": 80}

// hostProfile is UTS 46 with the options that AdCP pins.
var hostProfile = idna.New(idna.MapForLookup(), idna.Transitional(false), idna.BidiRule(),
	idna.CheckHyphens(true), idna.StrictDomainName(true))

// Parse returns the canonical form of a seller's URL. A bare host gets "https://".
func Parse(text string) (URL, error) {
	url, err := canonical(strings.TrimSpace(text))
	if err != nil {
		return "", fmt.Errorf("the seller URL %w", err)
	}
	return url, nil
}

// UnmarshalText parses text, so that a URL from JSON or a flag is canonical too.
func (u *URL) UnmarshalText(text []byte) (err error) {
	*u, err = Parse(string(text))
	return err
}

var errTooLong = fmt.Errorf("is longer than %d bytes", MaxURLLength)

// canonical cuts the URL up by hand because net/url re-encodes paths, and
// AdCP compares them byte for byte.
func canonical(text string) (URL, error) {
	switch {
	case text == "":
		return "", errors.New("is empty")
	case len(text) > MaxURLLength:
		return "", errTooLong
	case !utf8.ValidString(text) || strings.ContainsFunc(text, isSpaceOrControl):
		return "", errors.New("holds a space, a control character or bytes that are not UTF-8")
	}
	text, _, _ = strings.Cut(text, "#")
	text, query, hasQuery := strings.Cut(text, "?")
	scheme, rest, hasScheme := strings.Cut(text, "://")
	if !hasScheme || strings.Contains(scheme, "/") { // The "://" may be in a bare host's path.
		scheme, rest = "https", text
	}
	scheme = strings.ToLower(scheme)
	if _, known := defaultPorts[scheme]; !known {
		return "", errors.New("must start with https:// or http://")
	}
	authority, path, _ := strings.Cut(rest, "/")
	authority, err := canonicalAuthority(authority, defaultPorts[scheme])
	if err != nil {
		return "", err
	}
	if hasQuery {
		query = "?" + query
	}
	if badEscape.MatchString(path + query) {
		return "", errors.New("holds a % that two hex digits do not follow")
	}
	url := scheme + "://" + authority + removeDotSegments(normalizeEscapes(path)) + normalizeEscapes(query)
	if len(url) > MaxURLLength {
		return "", errTooLong
	}
	return URL(url), nil
}

func isSpaceOrControl(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }

func canonicalAuthority(authority string, defaultPort uint64) (string, error) {
	host := authority[strings.LastIndexByte(authority, '@')+1:]
	var port string
	if colon := strings.LastIndexByte(host, ':'); colon > strings.LastIndexByte(host, ']') {
		host, port = host[:colon], host[colon+1:]
		// "https:/seller.example" has lost a slash. It is not the host "https".
		if _, isScheme := defaultPorts[strings.ToLower(host)]; isScheme {
			return "", errors.New("must start with https:// or http://")
		}
	}
	host, err := canonicalHost(host)
	if err != nil || port == "" {
		return host, err
	}
	number, err := strconv.ParseUint(port, 10, 16)
	if err != nil {
		return "", errors.New("has a port that is not a number up to 65535")
	}
	if number == defaultPort {
		return host, nil
	}
	return host + ":" + strconv.FormatUint(number, 10), nil
}

func canonicalHost(host string) (string, error) {
	if host == "" {
		return "", errors.New("has no host")
	}
	if literal, bracketed := strings.CutPrefix(host, "["); bracketed {
		literal, closed := strings.CutSuffix(literal, "]")
		if addr, err := netip.ParseAddr(literal); !closed || err != nil || !addr.Is6() || addr.Zone() != "" {
			return "", errors.New("has a host in brackets that is not an IPv6 address without a zone")
		}
		return strings.ToLower(host), nil
	}
	host, err := hostProfile.ToASCII(host)
	host = strings.TrimSuffix(host, ".")
	if err != nil || strings.Contains("."+host+".", "..") {
		return "", errors.New("has a host that is not a valid domain name")
	}
	return host, nil
}

var (
	escape    = regexp.MustCompile(`%[[:xdigit:]]{2}`)
	badEscape = regexp.MustCompile(`%[[:xdigit:]]?([^[:xdigit:]]|$)`)
)

// normalizeEscapes decodes unreserved characters and writes other escapes in upper case.
func normalizeEscapes(text string) string {
	const unreserved = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-._~"
	return escape.ReplaceAllStringFunc(text, func(match string) string {
		code, _ := strconv.ParseUint(match[1:], 16, 8) // The pattern admits only hex digits.
		if i := strings.IndexByte(unreserved, byte(code)); i >= 0 {
			return unreserved[i : i+1]
		}
		return strings.ToUpper(match)
	})
}

// removeDotSegments resolves "." and ".." in a path that lacks its first
// slash. Unlike path.Clean it keeps empty segments.
func removeDotSegments(path string) string {
	var kept []string
	segments := strings.Split(path, "/")
	for i, segment := range segments {
		if segment != "." && segment != ".." {
			kept = append(kept, segment)
			continue
		}
		if segment == ".." && len(kept) > 0 {
			kept = kept[:len(kept)-1]
		}
		if i == len(segments)-1 {
			kept = append(kept, "")
		}
	}
	return "/" + strings.Join(kept, "/")
}
