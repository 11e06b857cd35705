package ingest

import (
	"context"
	"errors"
	"time"

	"example.com/capline/internal/kafka"
	"example.com/capline/pkg/event"
	"example.com/capline/pkg/pixel"
)

// opener turns pixels into exposures, under the catalog's play windows.
type opener struct {
	reader  *pixel.Reader
	outline *kafka.Outline
}

// exposure reads a pixel that fired at a time. received is when ingest got it: any change that
// was made before then holds for it. An error that is no *event.Rejection is an outage.
func (o opener) exposure(ctx context.Context, values pixel.Values, at, received time.Time) (event.Exposure, error) {
	e, err := o.reader.Exposure(values, at)
	if !expired(err) {
		return e, err
	}
	// Only a token this old needs the catalog, so no other pixel waits for it.
	ctx, cancel := context.WithTimeout(ctx, syncTimeout)
	defer cancel()
	syncErr := o.outline.Sync(ctx, received)
	e, err = o.reader.WithPlayWindows(o.outline.PlayWindow).Exposure(values, at)
	switch {
	case syncErr == nil || !expired(err): // A play window that is known holds through an outage.
		return e, err
	case errors.Is(syncErr, kafka.ErrCatalogRefused):
		return e, &event.Rejection{Reason: pixel.ExpiredToken, Detail: rejectionOf(err).Detail + "; " + syncErr.Error()}
	}
	return e, syncErr
}

func expired(err error) bool { return err != nil && rejectionOf(err).Reason == pixel.ExpiredToken }

// syncTimeout leaves about half of ackTimeout for publishing.
const syncTimeout = time.Second
