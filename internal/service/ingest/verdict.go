package ingest

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"example.com/capline/pkg/api"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/event"
	"example.com/capline/pkg/pixel"
)

// Lookup says what the catalog and the logs would make of an exposure, or why they cannot be asked.
type Lookup func(api.OutlookRequest) (api.Outlook, error)

// Judge says what would become of a pixel that fired at the given time. It counts nothing.
func Judge(reader *pixel.Reader, target string, at time.Time, look Lookup) api.Verdict {
	if target = strings.TrimSpace(target); !pixel.HasPath(target) {
		return api.Verdict{Status: http.StatusNotFound, Result: "not_found", Fate: api.FateRefused, Why: "ingest serves the pixel at " + pixel.Path}
	}
	var e event.Exposure
	var lookErr error
	values, err := pixel.ParseURL(target)
	if err == nil {
		e, err = reader.WithPlayWindows(func(pkg catalog.Ref, at time.Time) time.Duration {
			var o api.Outlook
			o, lookErr = look(api.OutlookRequest{Ref: pkg, At: at, ImpressionID: "any"})
			return time.Duration(o.PlayWindowSeconds) * time.Second
		}).Exposure(values, at)
	}
	v := api.Verdict{
		Status: http.StatusOK, Result: string(ResultOf(&e)), Notes: unfilled(values),
		Seller: e.Package.Seller, Package: e.Package.ID, ImpressionID: e.ID, Identities: e.Identities, Country: e.Country,
	}
	if rejection, refused := errors.AsType[*event.Rejection](err); refused {
		v.Status, v.Result, v.Fate, v.Why = StatusOf(rejection.Reason), string(rejection.Reason), api.FateRefused, rejection.Detail
		if lookErr != nil {
			v.Notes = append(v.Notes, fmt.Sprintf("a play_window on the package may allow it, but the catalog was not looked at: %v", lookErr))
		}
		return v
	}
	if pixel.Absent(values.ImpressionID) && pixel.Absent(values.IdempotencyKey) {
		v.ImpressionID, v.Notes = "", append(v.Notes, "with no imp_id or idem, a retry is another impression")
	}
	switch o, err := look(api.OutlookRequest{Ref: e.Package, At: at, ImpressionID: e.ID, Identities: e.Identities, Nonce: string(e.Nonce)}); {
	case err == nil:
		v.Fate, v.Why, v.Notes = o.Fate, o.Why, append(v.Notes, o.Notes...)
	case len(e.Identities) == 0:
		v.Fate, v.Why, v.Notes = api.FateContextOnly, api.WhyContextOnly, append(v.Notes, fmt.Sprintf("the catalog was not looked at: %v", err))
	default:
		v.Fate, v.Why = api.FateUnknown, fmt.Sprintf("ingest takes it, but whether it counts is not known, because the catalog and the logs were not looked at: %v", err)
	}
	return v
}

// unfilled names the parameters that hold something which stands for no value.
func unfilled(v pixel.Values) (notes []string) {
	for _, parameter := range [][2]string{
		{"seller", v.Seller}, {"pkg", v.Package}, {"sig", v.Signature}, {"tmpx", v.Token}, {"tmpx2", v.Token2}, {"imp_id", v.ImpressionID}, {"idem", v.IdempotencyKey},
	} {
		name, value := parameter[0], parameter[1]
		if decoded, err := url.PathUnescape(value); err == nil {
			value = decoded
		}
		if value = strings.TrimSpace(value); value != "" && pixel.Absent(value) {
			notes = append(notes, fmt.Sprintf("%s holds %.60s: its macro was not filled with a value", name, value))
		}
	}
	return notes
}
