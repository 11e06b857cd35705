// Package testkit runs a whole Capline inside a test.
package testkit

import (
	"cmp"
	"testing"

	"go.uber.org/zap"
	"go.uber.org/zap/zaptest"

	"example.com/capline/internal/dev"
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
