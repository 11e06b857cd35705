package tracker_test

import (
	"fmt"
	"testing"

	"example.com/capline/internal/testing/must"
	"example.com/capline/pkg/event"
	"example.com/capline/pkg/exposure"
	"example.com/capline/pkg/identity"
)

func TestAPlaceholdersKeyMakesNoStrangersOnePerson(t *testing.T) {
	c := newCrowd(t)
	// This is the key that release 0.1.0 made of id5:0.
	placeholder := must.Get(identity.ParseKey("bafe3ab799ab58effbf1cf063ff45535"))
	record := func(id string, keys ...identity.Key) exposure.Outcome {
		return must.Get(c.Record(t.Context(), event.Exposure{ID: id, At: c.now.UnixMilli(), Package: packages[0], Identities: keys}))[0]
	}
	for n := range 10 {
		record(fmt.Sprint(n), placeholder, stranger(n))
	}
	c.expectCapped("after one impression each", 0)
	if got := record("alone", placeholder); got != exposure.ContextOnly {
		t.Errorf("by itself it gives outcome %d", got)
	}
}
