package pixel

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/google/uuid"

	"example.com/capline/internal/support/blank"
	"example.com/capline/internal/support/setting"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/event"
	"example.com/capline/pkg/identity"
	"example.com/capline/pkg/tmpx"
)

// DefaultMaxTokenAge covers a video that is fetched in the morning and played at night.
const DefaultMaxTokenAge = 24 * time.Hour

// Config says which tokens count. The zero Config has the defaults.
type Config struct {
	// Refuse a token that is older than this at the time of its impression, unless its
	// package's play window is longer: see [Reader.WithPlayWindows]. 0 is the default, not no limit.
	MaxTokenAge time.Duration
	// Refuse tokens from other countries than these, such as DE,FR. Default: accept all.
	Countries []tmpx.Country
	Identity  identity.Config
}

// Validate names a setting that is wrong.
func (c Config) Validate() error {
	if c.MaxTokenAge < 0 {
		return fmt.Errorf("%s must not be negative", setting.MaxTokenAge)
	}
	return nil
}

// Reader turns pixels into exposures. It is safe for concurrent use, and its
// memory is bounded.
type Reader struct {
	config   Config
	packages *packages
	tokens   *tokens
	// playWindows may be nil.
	playWindows PlayWindows
}

// NewReader returns a Reader that opens tokens with the given keys.
func NewReader(config Config, signatures Signatures, keys KeySource) (*Reader, error) {
	if err := errors.Join(config.Validate(), signatures.Validate()); err != nil {
		return nil, err
	}
	config.MaxTokenAge = cmp.Or(config.MaxTokenAge, DefaultMaxTokenAge)
	return &Reader{config, newPackages(signatures), &tokens{keys: keys, resolver: config.Identity.Resolver()}, nil}, nil
}

// WithSignatures returns a Reader that checks other signatures. It shares r's memory of tokens.
func (r *Reader) WithSignatures(signatures Signatures) (*Reader, error) {
	if err := signatures.Validate(); err != nil {
		return nil, err
	}
	with := *r
	with.packages = newPackages(signatures)
	return &with, nil
}

// Exposure returns the exposure of a pixel that fired at the given time. It
// has no identities when the impression is context-only. Callers must not
// modify its Identities, which the pixels of one token share.
//
// Any error is an [*event.Rejection]. The exposure then tells what is known:
// Package.Seller if the seller could be read, and Package.ID if the signature is valid.
func (r *Reader) Exposure(v Values, at time.Time) (e event.Exposure, err error) {
	e.At = at.UnixMilli()
	if e.Package, err = r.packages.resolve(&v); err != nil {
		return e, err
	}
	if e.At <= 0 {
		return e, refuse(event.TooOld, "the impression's time is before 1970")
	}
	if time.Until(at) > event.MaxClockSkew {
		return e, refuse(event.InFuture, "the impression's time, %s, is in the future: the clock or the time zone of whoever dated it is wrong", at.UTC().Format(time.RFC3339))
	}

	first, second := CleanBase64(v.Token), CleanBase64(v.Token2)
	if first != "" || second != "" {
		token, err := r.tokens.open(first, second)
		if err != nil {
			return e, err
		}
		if err := r.checkToken(token, e.Package, at); err != nil {
			return e, err
		}
		e.Identities, e.Nonce, e.Country = token.identities, token.nonce, string(token.country)
	}

	switch {
	case !Absent(v.ImpressionID):
		if e.ID = blank.Trim(v.ImpressionID); len(e.ID) > event.MaxIDLength || !utf8.ValidString(e.ID) {
			return e, refuse(BadID, "imp_id must be UTF-8 of at most %d bytes", event.MaxIDLength)
		}
	case len(e.Identities) == 0:
		return e, refuse(MissingID, "a pixel without an identity needs imp_id, which is missing or is a macro that was not expanded")
	case !Absent(v.IdempotencyKey):
		e.ID = deriveID(blank.Trim(v.IdempotencyKey), first+second, e.Package)
	default:
		e.ID = uuid.NewString()
	}
	return e, nil
}

func (r *Reader) checkToken(token opened, pkg catalog.Ref, at time.Time) error {
	age, limit, limitName := at.Sub(token.created), r.config.MaxTokenAge, setting.MaxTokenAge
	if age > limit && r.playWindows != nil {
		if window := r.playWindows(pkg, at); window > limit {
			limit, limitName = window, "the package's play_window"
		}
	}
	switch {
	case age > limit:
		return refuse(ExpiredToken, "the token was %s old at the time of the impression, and %s is %s", age.Round(time.Second), limitName, limit)
	case age < -event.MaxClockSkew:
		return refuse(FutureToken, "the token was made %s after the impression: a clock or a time zone is wrong", -age.Round(time.Second))
	case len(r.config.Countries) > 0 && !slices.Contains(r.config.Countries, token.country):
		return refuse(WrongCountry, "the token's country is not in %s", setting.Countries)
	}
	return nil
}

// idSpace is the namespace of derived impression ids. Changing it, or what
// deriveID hashes, makes retries and repeated imports count twice.
var idSpace = uuid.MustParse("3f0c6d52-9a4e-4b7d-8c21-5e7a1b94d0c6")

func deriveID(key, token string, ref catalog.Ref) string {
	// Only the key can hold a newline, so with it last no two inputs run together.
	return uuid.NewSHA1(idSpace, fmt.Appendf(nil, "%s\n%s\n%s\n%s", ref.Seller, ref.ID, token, key)).String()
}
