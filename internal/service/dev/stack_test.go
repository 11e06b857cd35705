package dev_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.uber.org/zap"

	"example.com/capline/internal/service/dev"
	"example.com/capline/internal/testing/testkit"
)

func TestARestartKeepsTheSecretsTheCatalogAndTheCaps(t *testing.T) {
	folder := dev.Folder(t.TempDir())
	first, events := testkit.StartIn(t, folder), testkit.Traffic(300, 30, 1)
	testkit.Change(t, first.Backends, testkit.Limit("campaign:1", 5), testkit.Register(0, "campaign:1"))
	testkit.Produce(t, first.Backends, events...)
	entries := testkit.ExpectRule(t, first.Backends, events)
	if _, err := dev.Start(t.Context(), dev.Options{Folder: folder, Log: zap.NewNop()}); err == nil || !strings.Contains(err.Error(), "another `capline dev`") {
		t.Errorf("a second stack in the folder: %v", err)
	}
	testkit.Check(t, first.Close())

	second := testkit.StartIn(t, folder)
	testkit.Check(t, second.AddExample(t.Context()))
	if got := testkit.ExpectRule(t, second.Backends, events); got != entries || got == 0 || second.Catalog.Snapshot().Revision() != 2 {
		t.Errorf("%d entries, and %d before; the catalog is at revision %d", got, entries, second.Catalog.Snapshot().Revision())
	}
	for _, name := range []string{dev.PixelSecret, dev.AdminToken, dev.MatchToken, dev.TMPXKeys} {
		if first.Settings[name] != second.Settings[name] {
			t.Errorf("%s has changed", name)
		}
	}
	for _, name := range []string{dev.PixelURL, dev.AdminURL, dev.MatchURL, dev.KafkaBrokers} {
		if !strings.HasPrefix(strings.TrimPrefix(second.Settings[name], "http://"), "127.0.0.1:") {
			t.Errorf("%s is %s", name, second.Settings[name])
		}
	}
}

func TestOtherCommandsFindAStackUnlessTheyPointElsewhere(t *testing.T) {
	const usersOwn = "a-token-that-the-user-chose-0123456789"
	folder := dev.Folder(t.TempDir())
	stack := testkit.StartIn(t, folder, map[string]string{dev.AdminToken: usersOwn})
	for _, c := range []struct {
		given dev.Settings
		found bool
	}{
		{nil, true},
		{dev.Settings{dev.AdminURL: stack.Settings[dev.AdminURL]}, true},
		{dev.Settings{dev.PixelURL: "https://px.example"}, false},
		{dev.Settings{dev.ValkeyURL: "valkey://valkey.example"}, false},
	} {
		found, err := folder.Find(func(name string) string { return c.given[name] })
		if testkit.Check(t, err); (found.Settings[dev.PixelSecret] == stack.Settings[dev.PixelSecret]) != c.found {
			t.Errorf("with %v it finds %d settings", c.given, len(found.Settings))
		}
	}
	path := filepath.Join(string(folder), "settings.json")
	text, err := os.ReadFile(path)
	testkit.Check(t, err)
	info, err := os.Stat(path)
	if testkit.Check(t, err); strings.Contains(string(text), usersOwn) || info.Mode().Perm() != 0o600 {
		t.Errorf("the settings file holds the user's own token, or has mode %v", info.Mode())
	}
}

func TestARestartWithAShorterRetentionIsRefusedAndCutsNothing(t *testing.T) {
	folder := dev.Folder(t.TempDir())
	first, events := testkit.StartIn(t, folder), testkit.Traffic(300, 30, 1)
	testkit.Change(t, first.Backends, testkit.Limit("campaign:1", 5), testkit.Register(0, "campaign:1"))
	testkit.Produce(t, first.Backends, events...)
	entries := testkit.ExpectRule(t, first.Backends, events)
	testkit.Check(t, first.Close())

	shorter := func(variable string) string { return map[string]string{"CAPLINE_RETENTION": "1d"}[variable] }
	if _, err := dev.Start(t.Context(), dev.Options{Folder: folder, Lookup: shorter, Log: zap.NewNop()}); err == nil || !strings.Contains(err.Error(), "CAPLINE_RETENTION") {
		t.Fatalf("with a retention that a policy exceeds: %v", err)
	}
	second := testkit.StartIn(t, folder)
	if got := testkit.ExpectRule(t, second.Backends, events); got != entries || got == 0 {
		t.Errorf("%d entries, and %d before", got, entries)
	}
}
