package ingest

import (
	"errors"
	"net/http"
	"strings"
	"time"

	"example.com/capline/pkg/api"
	"example.com/capline/pkg/event"
	"example.com/capline/pkg/pixel"
)

// Judge says what ingest would do with a pixel that fired at the given time. It counts nothing.
func Judge(reader *pixel.Reader, url string, at time.Time) api.Verdict {
	if url = strings.TrimSpace(url); !pixel.HasPath(url) {
		return api.Verdict{Status: http.StatusNotFound, Result: "not_found", Why: "ingest serves the pixel at " + pixel.Path}
	}
	var e event.Exposure
	values, err := pixel.ParseURL(url)
	if err == nil {
		e, err = reader.Exposure(values, at)
	}
	v := api.Verdict{
		Status: http.StatusOK, Result: string(ResultOf(&e)),
		Seller: e.Package.Seller, Package: e.Package.ID, ImpressionID: e.ID, Identities: e.Identities, Country: e.Country,
	}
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
