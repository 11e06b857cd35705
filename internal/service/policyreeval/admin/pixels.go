package admin

import (
	"cmp"
	"net/http"
	"strings"
	"time"

	"example.com/capline/internal/service/ingest"
	"example.com/capline/internal/service/settings"
	"example.com/capline/pkg/api"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/event"
	"example.com/capline/pkg/pixel"
	"example.com/capline/pkg/tmpx"
)

// PixelConfig holds the settings of ingest with which the API builds tags and
// checks pixels. They are optional, so that only ingest need hold its secrets.
type PixelConfig struct {
	URL        string             `name:"pixel-url" placeholder:"URL" help:"Where browsers reach ingest, for the console's tags."`
	Keys       string             `name:"tmpx-keys" placeholder:"FILE" help:"JWK Set of the TMPX keys. Optional: the console then checks pixels."`
	Signatures OptionalSignatures `embed:""`
	Reader     settings.Tokens    `embed:""`
}

// OptionalSignatures lacks the method Validate, by which kong would demand the secret.
type OptionalSignatures settings.Signatures

type pixelTools struct {
	api.PixelTools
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
			tools.reader, err = pixel.NewReader(config.Reader.Config(), tools.signatures, tools.keys)
		}
	}
	return tools, err
}

func (s *Server) pixelRoutes() {
	handle(s, "GET /v1/pixel", func(*request) (api.PixelTools, error) { return s.pixels.PixelTools, nil })
	handle(s, "POST /v1/pixel/tag", s.pixels.tag)
	handle(s, "POST /v1/pixel/check", s.check)
	handle(s, "POST /v1/pixel/outlook", func(r *request) (api.Outlook, error) {
		body, err := decode[api.OutlookRequest](r)
		if err != nil {
			return api.Outlook{}, err
		}
		return s.outlook(r, body)
	})
}

func notConfigured(problem string) error {
	return &api.Error{Status: http.StatusConflict, Problem: api.Problem{Message: problem}}
}

func (p pixelTools) tag(r *request) (api.Tag, error) {
	if p.TagProblem != "" {
		return api.Tag{}, notConfigured(p.TagProblem)
	}
	body, err := decode[api.TagRequest](r)
	if err != nil {
		return api.Tag{}, err
	}
	macros, err := cmp.Or(pixel.Dialect(body.Dialect), pixel.AdCP).Macros()
	if err != nil {
		return api.Tag{}, invalid("dialect", "%v", err)
	}
	if err := (catalog.Ref{Seller: body.Seller, ID: cmp.Or(body.ID, "any")}).Validate(); err != nil {
		return api.Tag{}, err
	}
	// A tag for all of a seller's packages names none, and so is refused to a limited caller too.
	if err := r.checkVisiblePackage(body.Ref); err != nil {
		return api.Tag{}, err
	}
	if err := r.checkOwnPackage(body.Ref); err != nil {
		return api.Tag{}, err
	}
	var tag api.Tag
	if _, tag.Registered = r.catalog.Package(body.Ref); body.ID == "" {
		for range r.catalog.SellerPackages(body.Seller) {
			tag.Registered = true
			break
		}
	}
	body.ID = cmp.Or(body.ID, pixel.AnyPackage)
	if tag.URL, err = (pixel.Tag{Base: cmp.Or(body.PixelURL, p.PixelURL), Package: body.Ref, Macros: macros}).URL(p.signatures); err != nil {
		return api.Tag{}, invalid("pixel_url", "%v", err)
	}
	return tag, nil
}

func (s *Server) check(r *request) (api.Verdict, error) {
	p := s.pixels
	if p.CheckProblem != "" {
		return api.Verdict{}, notConfigured(p.CheckProblem)
	}
	body, err := decode[api.CheckRequest](r)
	if err != nil {
		return api.Verdict{}, err
	}
	url := strings.TrimSpace(body.URL)
	if url == "" {
		return api.Verdict{}, invalid("url", "is missing")
	}
	// Checks are rare, so the file is read for each, and a rotation shows at once.
	if err := p.keys.Reload(); err != nil {
		return api.Verdict{}, &outageError{"the file of CAPLINE_TMPX_KEYS cannot be read", err}
	}
	verdict := ingest.Judge(p.reader, url, time.Now(), func(q api.OutlookRequest) (api.Outlook, error) { return s.outlook(r, q) })
	// A verdict that names no package is about the URL alone.
	if verdict.Package == "" {
		return verdict, nil
	}
	return verdict, r.checkVisiblePackage(catalog.Ref{Seller: verdict.Seller, ID: verdict.Package})
}

func (s *Server) outlook(r *request, q api.OutlookRequest) (api.Outlook, error) {
	e := event.Exposure{ID: q.ImpressionID, At: q.At.UnixMilli(), Package: q.Ref, Identities: q.Identities, Nonce: event.Nonce(q.Nonce)}
	if err := e.Validate(); err != nil {
		return api.Outlook{}, &api.Error{Status: http.StatusBadRequest, Problem: api.Problem{Message: err.Error()}}
	}
	if err := r.checkVisiblePackage(q.Ref); err != nil {
		return api.Outlook{}, err
	}
	return s.deps.Insight.Outlook(r.Context(), r.catalog, &e), nil
}
