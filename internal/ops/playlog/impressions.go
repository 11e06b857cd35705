package playlog

import (
	"time"

	"example.com/capline/pkg/event"
	"example.com/capline/pkg/pixel"
)

// impressions is what a good row holds. They differ only in their ids.
type impressions struct {
	first event.Exposure
	count int
	// derivedID says that the id comes from the row's content.
	derivedID bool
}

// read converts a row, or says why it is left out. An error that is no *event.Rejection ends the import.
func (im *Importer) read(r *row, produced time.Time) (got impressions, omission Omission, err error) {
	if r.object != "" {
		r.err = r.readObject(im.columns)
	}
	if r.err != nil {
		return got, "", r.err
	}
	v, err := r.values(im.columns)
	if err != nil {
		return got, "", err
	}
	if omission, err = im.pick(r, &v); omission != "" || err != nil {
		return got, omission, err
	}
	if got.count, err = v.count(); err != nil {
		return got, "", err
	}
	if got.count == 0 {
		return got, ZeroCount, nil
	}

	var p pixel.Values
	reader := im.pixels
	q, isRequest := r.request(&v)
	if isRequest {
		reader = im.urls
		p, omission, err = im.loggedPixel(r, &v, q)
	} else {
		p, err = r.pixel(&v)
	}
	if omission != "" || err != nil {
		return got, omission, err
	}
	if reader == nil {
		return got, "", im.urlsErr
	}
	at, err := parseTime(v.cell[timeColumn], im.zone)
	if err != nil {
		return got, "", err
	}
	if produced.Sub(at) > time.Duration(im.retention) {
		return got, "", refuse(event.TooOld, "time is %s, longer ago than CAPLINE_RETENTION (%s)", at.UTC().Format(time.RFC3339), im.retention)
	}
	// A request with neither an id nor an identity stays refused, as it was live: it is a tag whose macros nothing filled.
	if got.derivedID = !isNamed(&p); got.derivedID && !isRequest {
		p.ImpressionID = "derived" // Below, from the seller and the token, once they are read.
	}
	if got.first, err = reader.Exposure(p, at); err == nil && got.derivedID {
		got.first.ID = r.contentID(&got.first, at)
	}
	return got, "", err
}
