package ingest

import (
	"errors"
	"net/http"
	"strings"
	"time"

	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/event"
	"example.com/capline/pkg/identity"
	"example.com/capline/pkg/pixel"
	"example.com/capline/pkg/seller"
)

// Verdict is what ingest would answer, and what it would publish.
type Verdict struct {
	Status       int               `json:"status"`
	Result       string            `json:"result"`
	Why          string            `json:"why"`
	Seller       seller.URL        `json:"seller_agent_url,omitempty"`
	Package      catalog.PackageID `json:"package_id,omitempty"`
	ImpressionID string            `json:"impression_id,omitempty"`
	Identities   []identity.Key    `json:"identities,omitempty"`
	Country      string            `json:"country,omitempty"`
}

// Judge says what ingest would do with a pixel that fired at the given time. It counts nothing.
func Judge(reader *pixel.Reader, url string, at time.Time) Verdict {
	if url = strings.TrimSpace(url); !pixel.HasPath(url) {
		return Verdict{Status: http.StatusNotFound, Result: "not_found", Why: "ingest serves the pixel at " + pixel.Path}
	}
	var e event.Exposure
	values, err := pixel.ParseURL(url)
	if err == nil {
		e, err = reader.Exposure(values, at)
	}
	v := Verdict{http.StatusOK, string(ResultOf(&e)), "", e.Package.Seller, e.Package.ID, e.ID, e.Identities, e.Country}
	switch rejection, refused := errors.AsType[*event.Rejection](err); {
	case refused:
		v.Status, v.Result, v.Why = StatusOf(rejection.Reason), string(rejection.Reason), rejection.Detail
	case len(e.Identities) == 0:
		v.Why = "it has no token, or no usable identity in it: it counts as delivery and caps nobody"
	case pixel.Absent(values.ImpressionID) && pixel.Absent(values.IdempotencyKey):
		v.Why, v.ImpressionID = "it counts toward caps; with no imp_id or idem, a retry counts again", ""
	default:
		v.Why = "it counts toward caps, once however often it is retried"
	}
	return v
}
