// Package testkit runs a whole Capline inside a test.
package testkit

import (
	"cmp"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest"

	"example.com/capline/internal/service/backends"
	"example.com/capline/internal/service/dev"
	"example.com/capline/internal/testing/oracle"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/event"
	"example.com/capline/pkg/stream"
)

// Start runs a stack with an empty catalog, on free ports, until the test ends.
// It has the built-in broker and the in-memory store, unless settings name real ones.
func Start(tb testing.TB, settings ...map[string]string) *dev.Stack {
	tb.Helper()
	return StartIn(tb, dev.Folder(tb.TempDir()), settings...)
}

// StartIn is Start in a given folder, which `capline` finds through CAPLINE_DEV_DIR.
func StartIn(tb testing.TB, folder dev.Folder, settings ...map[string]string) *dev.Stack {
	tb.Helper()
	lookup := func(variable string) (value string) {
		for _, some := range settings {
			value = cmp.Or(some[variable], value)
		}
		return value
	}
	stack, err := dev.Start(tb.Context(), dev.Options{Folder: folder, Lookup: lookup, Log: zaptest.NewLogger(tb, zaptest.Level(zap.ErrorLevel))})
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() {
		if err := stack.Close(); err != nil {
			tb.Error(err)
		}
	})
	return stack
}

// Check fails a test on an error.
func Check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

// Change puts changes on a stack's topic.
func Change(tb testing.TB, stack *backends.Backends, changes ...catalog.Change) {
	tb.Helper()
	_, err := stack.Catalog.Append(tb.Context(), changes...)
	Check(tb, err)
}

// Produce puts events on a stack's exposures topic.
func Produce(tb testing.TB, stack *backends.Backends, events ...event.Exposure) {
	tb.Helper()
	records := make([]*kgo.Record, len(events))
	for i := range events {
		records[i] = &kgo.Record{Key: events[i].AppendKey(nil), Value: events[i].Append(nil)}
	}
	Check(tb, stack.Publisher.Publish(tb.Context(), stream.Exposures, records...))
}

// ExpectRule waits for a stack to catch up, holds its cap state to the rule for
// the events and its own catalog, and returns how many entries there are.
func ExpectRule(tb testing.TB, stack *backends.Backends, events []event.Exposure) int {
	tb.Helper()
	Check(tb, stack.AwaitCaughtUp(tb.Context()))
	changes, err := stack.Catalog.History(tb.Context(), 0, stack.Catalog.Snapshot().Revision())
	Check(tb, err)
	stored, err := oracle.Stored(tb.Context(), stack.Caps)
	Check(tb, err)
	Check(tb, oracle.World{Changes: changes, Events: events}.CapState(time.Now()).Compare(stored, time.Now().Add(time.Second)))
	return len(stored)
}
