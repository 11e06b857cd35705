package playlog

import (
	"errors"
	"strings"
	"testing"
	"time"

	"example.com/capline/internal/support/walltime"
	"example.com/capline/pkg/event"
)

// These tests cover internal/support/walltime too.

// spellings gives, for each instant, ways to write it in Berlin.
var spellings = map[string][]string{
	"2027-01-02T14:05:00Z": {
		"2027-01-02T15:05:00+01:00", "2027-01-02t14:05:00z", "2027-01-02 15:05", "2027/1/2 15:05:00", "2027.01.02 15.05.00",
		"2027. 01. 02. 15:05", "2027-01-02-15:05:00", "2027-01-02_15-05-00", "2027-01-02, 15:05", "2027-Jan-02 15:05", "2027 January 2 at 3:05 pm",
		"2027年1月2日 15時05分", "２０２７年1月2日15:05:00", "20270102T140500Z", "20270102 1505", "20270102150500", "202701021505", "2027-01-02 15h05",
		"2027-01-02 3:05:00 PM", "2027-01-02 03:05\u202fp.m.", "2027-01-02 9:05AM -05:00", "2027-01-02 2:05 PM UTC", "2027-01-02  15:05:00",
		"2027-01-02 14:05:00 UTC", "2027-01-02 14:05:00 (GMT)", "2027-01-02 14:05:00+00", "2027-01-02T14:05Z[UTC]", "2027-01-02 14:05:00 Etc/UTC",
		"2027-01-02 19:35:00 +0530", "2027-01-02 19:35 GMT+5:30", "2027-01-02 15:05:00 UTC +0100", "2027-01-02T09:05-05:00", "2027-01-02T09:05-05",
		"2027-01-02T09:05-0500", "2027-01-02T10:35-03:30", "2027-01-02T09:05:00−05:00", "2027-01-02 15:05:00 +0100 CET", "2027-01-02 15:05:00 CET",
		"2027-01-02T15:05+01:00[Europe/Berlin]", "2027-01-02 09:05:00 America/New_York", "2027-01-02 15:05:00 GMT+0100 (Central European Time)",
		"1798898700", "1798898700000", "1798898700000000", "1798898700000000000", "1798898700000.0", "1,798,898,700", "1.798.898.700.000",
		"1\u00a0798\u00a0898\u00a0700,00", "1.798898700E+09", "1.798898700000000000e+12",
	},
	"2027-01-02T14:05:00.25Z": {
		"2027-01-02 15:05:00.25", "2027-01-02 15:05:00,250", "2027-01-02 15:05:00:250", "20270102150500250", "2027-01-02 14:05:00.2500000000001Z",
		"1798898700.25", "1798898700,25", "1798898700250", "1.79889870025e15",
	},
	"2027-01-01T23:00:00Z": {"2027-01-02 12:00 AM", "2027-01-01 24:00:00", "2027-01-01 22:59:60Z"},
	"2027-01-02T11:00:00Z": {"2027-01-02 12:00 PM"},
	"2026-10-25T00:30:00Z": {"2026-10-25 02:30 CEST", "2026-10-25 02:30+02"},
	"2026-10-25T01:30:00Z": {"2026-10-25 02:30 CET"},
	"2026-10-25T02:00:00Z": {"2026-10-25 03:00"},
	"2026-03-29T01:00:00Z": {"2026-03-29 03:00"},
}

func zoneNamed(tb testing.TB, name string) *time.Location {
	z, err := walltime.Zone(name)
	if err != nil {
		tb.Fatal(err)
	}
	return z
}

func TestATimeIsReadHoweverItIsSpelled(t *testing.T) {
	berlin := zoneNamed(t, "Europe/Berlin")
	for want, texts := range spellings {
		for _, text := range texts {
			if at, err := parseTime(text, berlin); err != nil || at.UTC().Format(time.RFC3339Nano) != want {
				t.Errorf("%q is %v (%v), want %s", text, at.UTC(), err, want)
			}
		}
	}
}

func TestAnUnclearTimeIsRefusedWithItsCause(t *testing.T) {
	for _, c := range []struct {
		zone, text string
		reason     event.Reason
		cause      string
	}{
		{"", "2027-01-02 15:05:00", MissingZone, "--time-zone"},
		{"", "2027-01-02 15:05:00 CST", MissingZone, "--time-zone"},
		{"Europe/Berlin", "2027-01-02 15:05:00 CST", AmbiguousTime, "abbreviation"},
		{"Europe/Berlin", "2026-03-29 02:30:00", AmbiguousTime, "skip"},
		{"Europe/Berlin", "2026-10-25 02:30:00", AmbiguousTime, "twice"},
		{"Australia/Lord_Howe", "2026-04-05 01:45", AmbiguousTime, "twice"},
		{"Pacific/Apia", "2011-12-30 12:00", AmbiguousTime, "skip"},
		{"UTC", "2026-11-01 01:30 America/New_York", AmbiguousTime, "twice"},
		{"UTC", "1.79888E+15", RoundedNumber, "spreadsheet"},
		{"UTC", "1,7988987E+09", RoundedNumber, "spreadsheet"},
		{"UTC", "2E+12", RoundedNumber, "spreadsheet"},
		{"UTC", "01/02/2027 15:05", BadTime, "start with its year"},
		{"UTC", "27-01-02 15:05", BadTime, "start with its year"},
		{"UTC", "46389.628", BadTime, "day number"},
		{"UTC", "2027-01-02", BadTime, "no time of day"},
		{"UTC", "NULL", BadTime, "no value"},
		{"UTC", "2027-02-30 15:05", BadTime, "year first"},
		{"UTC", "2027-13-01 15:05", BadTime, "year first"},
		{"UTC", "2027-01-02 24:05", BadTime, "year first"},
		{"UTC", "2027-01-02 15:05 AM", BadTime, "year first"},
		{"UTC", "2027-1-112:00", BadTime, "year first"},
		{"UTC", "17988987000", BadTime, "year first"},
		{"UTC", "2027-01-02+01:00", BadTime, "year first"},
		{"UTC", "2027-01-02 15:05:0", BadTime, "neither an offset"},
		{"UTC", "2027-01-02 15:05:00 +25:00", BadTime, "neither an offset"},
		{"UTC", "2027-01-02 15:05:00 01:00", BadTime, "neither an offset"},
		{"UTC", "2027-01-02 15:05:00 Europe/Atlantis", BadTime, "IANA"},
	} {
		at, err := parseTime(c.text, zoneNamed(t, c.zone))
		if r, ok := errors.AsType[*event.Rejection](err); !ok || r.Reason != c.reason || !strings.Contains(r.Detail, c.cause) {
			t.Errorf("%q in %q is %v (%v), want %s and %q", c.text, c.zone, at, err, c.reason, c.cause)
		}
	}
}

func FuzzParseTime(f *testing.F) {
	for _, texts := range spellings {
		for _, text := range texts {
			f.Add(text)
		}
	}
	tokyo := zoneNamed(f, "+09:00")
	f.Fuzz(func(t *testing.T, text string) {
		at, err := parseTime(text, nil)
		if _, ok := errors.AsType[*event.Rejection](err); err != nil && !ok {
			t.Fatalf("%v is not a rejection", err)
		}
		if elsewhere, _ := parseTime(text, tokyo); err == nil && !elsewhere.Equal(at) {
			t.Errorf("it needs no zone to be %v, and with one it is %v", at, elsewhere)
		}
	})
}
