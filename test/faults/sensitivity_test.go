//go:build integration

package faults

import (
	"strings"
	"testing"

	"example.com/capline/internal/engine/logformat"
	"example.com/capline/pkg/event"
)

func TestOneWrongImpressionOrEntryFailsTheComparison(t *testing.T) {
	t.Parallel()
	logStore, capStore, settings := ownStores(t)
	r := start(t, settings)
	cooled := market(0).ref("c")
	if !r.load.send("marked", cooled, "marked") {
		t.Fatal("a pixel was refused")
	}
	r.verify()
	marked := r.load.sent["marked"].Exposure
	log, caps, field := "user:exposures:"+marked.Identities[0].String(), "fcap:"+marked.Identities[0].String(), string(cooled.Field())

	for _, harm := range []struct {
		name, complaint string
		do              func()
	}{
		{"a lost impression", "by -1", func() { logStore.Do("DEL", log) }},
		{"a doubled impression", "by +1", func() {
			double := r.seen.events[0]
			double.ID, double.Identities = "double", marked.Identities
			_, err := r.backends.Logs.Append(t.Context(), r.backends.Catalog.Snapshot(), []logformat.Impression{logformat.ImpressionOf(&double)})
			check(t, err)
		}},
		{"a lost entry", "1 entries are wrong", func() { capStore.Do("HDEL", caps, field) }},
		{"an entry that is too long", "1 entries are wrong", func() { capStore.Do("HEXPIRE", caps, "3601", "FIELDS", "1", field) }},
		{"a stale entry", "1 entries are wrong", func() {
			capStore.Do("HSETEX", caps, "EX", "3600", "FIELDS", "1", string(market(1).ref("c").Field()), "1")
		}},
		{"a lost pixel", "not on the topic", func() { r.load.note(&impression{Exposure: event.Exposure{ID: "lost"}, acknowledged: true}) }},
	} {
		check(t, r.compare(t.Context()))
		logStore.Do("COPY", log, "saved-log", "REPLACE")
		capStore.Do("COPY", caps, "saved-caps", "REPLACE")
		harm.do()
		if err := r.compare(t.Context()); err == nil || !strings.Contains(err.Error(), harm.complaint) {
			t.Errorf("after %s, the comparison says: %v", harm.name, err)
		}
		logStore.Do("COPY", "saved-log", log, "REPLACE")
		capStore.Do("COPY", "saved-caps", caps, "REPLACE")
	}
}
