package admin

import (
	"cmp"
	"net/http"
	"strings"
	"time"

	"example.com/capline/internal/service/ingest"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/pixel"
	"example.com/capline/pkg/tmpx"
)

// PixelConfig holds the settings of ingest with which the API builds tags and
// checks pixels. They are optional, so that only ingest need hold its secrets.
type PixelConfig struct {
	URL        string             `name:"pixel-url" placeholder:"URL" help:"Where browsers reach ingest, for the console's tags."`
	Keys       string             `name:"tmpx-keys" placeholder:"FILE" help:"JWK Set of the TMPX keys. Optional: the console then checks pixels."`
	Signatures OptionalSignatures `embed:""`
	Reader     pixel.Config       `embed:""`
}

// OptionalSignatures lacks the method Validate, by which kong would demand the secret.
type OptionalSignatures pixel.Signatures

// PixelTools says what the API can do with its settings.
type PixelTools struct {
	PixelURL string `json:"pixel_url,omitempty"`
	// TagProblem and CheckProblem name the settings that are missing.
	TagProblem   string `json:"tag_problem,omitempty"`
	CheckProblem string `json:"check_problem,omitempty"`
}

// TagRequest asks for a package's tracking URL.
type TagRequest struct {
	// Ref covers all of the seller's packages if it has no id.
	catalog.Ref
	Dialect  pixel.Dialect `json:"dialect,omitempty"`
	PixelURL string        `json:"pixel_url,omitempty"`
}

// Tag is a tracking URL.
type Tag struct {
	URL string `json:"url"`
	// Registered says that the catalog has the package, or any of the seller's for a tag that covers all.
	Registered bool `json:"registered"`
}

// CheckRequest holds a pixel's URL, which stays out of the request's own.
type CheckRequest struct {
	URL string `json:"url"`
}

type pixelTools struct {
	PixelTools
	signatures pixel.Signatures
	// keys and reader are nil when there is a CheckProblem.
	keys   *tmpx.Keyring
	reader *pixel.Reader
}

func newPixelTools(config PixelConfig) (tools pixelTools, err error) {
	tools.PixelURL, tools.signatures = config.URL, pixel.Signatures(config.Signatures)
	const noKeys, noSecret = "CAPLINE_TMPX_KEYS", "CAPLINE_PIXEL_SECRET"
	switch signs := tools.signatures.Validate() == nil; {
	case !signs:
		tools.TagProblem = "policy-reeval was not given " + noSecret
		tools.CheckProblem = "policy-reeval needs both " + noSecret + " and " + noKeys
	case config.Keys == "":
		tools.CheckProblem = "policy-reeval was not given " + noKeys
	default:
		if tools.keys, err = tmpx.LoadKeyring(config.Keys); err == nil {
			tools.reader, err = pixel.NewReader(config.Reader, tools.signatures, tools.keys)
		}
	}
	return tools, err
}

func (s *Server) pixelRoutes() {
	handle(s, "GET /v1/pixel", func(*request) (PixelTools, error) { return s.pixels.PixelTools, nil })
	handle(s, "POST /v1/pixel/tag", s.pixels.tag)
	handle(s, "POST /v1/pixel/check", s.pixels.check)
}

func notConfigured(problem string) error {
	return &Error{Status: http.StatusConflict, Problem: Problem{Message: problem}}
}

func (p pixelTools) tag(r *request) (Tag, error) {
	if p.TagProblem != "" {
		return Tag{}, notConfigured(p.TagProblem)
	}
	body, err := decode[TagRequest](r)
	if err != nil {
		return Tag{}, err
	}
	macros, err := cmp.Or(body.Dialect, pixel.AdCP).Macros()
	if err != nil {
		return Tag{}, invalid("dialect", "%v", err)
	}
	if err := (catalog.Ref{Seller: body.Seller, ID: cmp.Or(body.ID, "any")}).Validate(); err != nil {
		return Tag{}, err
	}
	var tag Tag
	if _, tag.Registered = r.catalog.Package(body.Ref); body.ID == "" {
		for range r.catalog.SellerPackages(body.Seller) {
			tag.Registered = true
			break
		}
	}
	body.ID = cmp.Or(body.ID, pixel.AnyPackage)
	if tag.URL, err = (pixel.Tag{Base: cmp.Or(body.PixelURL, p.PixelURL), Package: body.Ref, Macros: macros}).URL(p.signatures); err != nil {
		return Tag{}, invalid("pixel_url", "%v", err)
	}
	return tag, nil
}

func (p pixelTools) check(r *request) (ingest.Verdict, error) {
	if p.CheckProblem != "" {
		return ingest.Verdict{}, notConfigured(p.CheckProblem)
	}
	body, err := decode[CheckRequest](r)
	if err != nil {
		return ingest.Verdict{}, err
	}
	url := strings.TrimSpace(body.URL)
	if url == "" {
		return ingest.Verdict{}, invalid("url", "is missing")
	}
	// Checks are rare, so the file is read for each, and a rotation shows at once.
	if err := p.keys.Reload(); err != nil {
		return ingest.Verdict{}, err
	}
	return ingest.Judge(p.reader, url, time.Now()), nil
}
