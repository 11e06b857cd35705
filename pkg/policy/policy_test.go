package policy_test

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"example.com/capline/pkg/policy"
)

func TestWindowsAreReadAsPeopleTypeThem(t *testing.T) {
	for text, want := range map[string]string{
		"7d": "7d", "120m": "120m", "1mo": "1mo", " 2 Weeks ": "2w", "1 day": "1d", "36H": "36h", "45 mins": "45m", "30s": "30s", "Campaign": "campaign",
	} {
		if w, err := policy.ParseWindow(text); err != nil || w.String() != want {
			t.Errorf("%q gives %v, %v; want %s", text, w, err, want)
		}
	}
	for _, text := range []string{"", "7", "d", "0d", "-1d", "1.5d", "1M", "500ms", "1y", "1d12h", "999999999w"} {
		if w, err := policy.ParseWindow(text); err == nil {
			t.Errorf("%q gives %v, want an error", text, w)
		}
	}
}

func TestABadPolicyNamesItsFieldAndCause(t *testing.T) {
	const day, campaign = `"window":{"interval":1,"unit":"days"}`, `"window":{"interval":1,"unit":"campaign"},"max_impression_count":1`
	for body, want := range map[string]string{
		day:                                         "max_impression_count: a policy needs a maximum",
		day + `,"max_impression_count":10001`:       "max_impression_count: the maximum is from 1 to 10000",
		`"max_impression_count":1`:                  "window: a maximum needs a window",
		`"suppress":{"interval":1,"unit":"y"}`:      "suppress: the unit is",
		`"suppress":{"interval":1,"unit":"months"}`: "suppress: a cooldown is in",
		`"suppress":{"interval":6,"unit":"weeks"}`:  "suppress: a cooldown of 6 weeks needs 42 days",
		`"window":{"interval":3,"unit":"months"},"max_impression_count":1`:                 "window: a window of 3 months needs 92 days of history, but the retention is 35d",
		`"window":{"interval":9223372036854775807,"unit":"days"},"max_impression_count":1`: "the retention",
		day + `,"max_impression_count":1,"time_zone":"Mars/Olympus"`:                       "time_zone: ",
		day + `,"max_impression_count":1,"time_zone":"Local"`:                              "time_zone: ",
		day + `,"max_impression_count":1,"time_zone":"Europe//Berlin"`:                     "time_zone: ",
		day + `,"max_impression_count":1,"time_zone":"./Europe/Berlin"`:                    "time_zone: ",
		day + `,"max_impression_count":1,"time_zone":"posixrules"`:                         "time_zone: ",
		day + `,"max_impression_count":1,"time_zone":"right/Europe/Berlin"`:                "time_zone: ",
		day + `,"max_impression_count":1,"ends_at":"2027-01-01T00:00:00Z"`:                 "ends_at: only a campaign",
		campaign: "starts_at: a campaign window needs",
		campaign + `,"starts_at":"2027-01-01T00:00:00Z","ends_at":"2027-01-01T00:00:00Z"`: "ends_at: a campaign must end after",
		campaign + `,"starts_at":"2027-01-01T00:00:00Z","ends_at":"2027-03-01T00:00:00Z"`: "ends_at: this campaign needs 59 days",
	} {
		var p policy.Policy
		if err := json.Unmarshal([]byte("{"+body+"}"), &p); err != nil {
			t.Fatal(err)
		}
		err := policy.DefaultRetention.Check(p)
		if _, named := errors.AsType[*policy.FieldError](err); !named || !strings.Contains(err.Error(), want) {
			t.Errorf("{%s} gives %v, want %q", body, err, want)
		}
	}
}

func TestTheDefaultRetentionCoversAMonthAndFiveWeeks(t *testing.T) {
	for _, text := range []string{"1mo", "5w", "35d", "840h"} {
		if err := policy.DefaultRetention.Check(policy.Policy{Window: window(text), Max: 1, TimeZone: "Europe/Berlin"}); err != nil {
			t.Error(err)
		}
	}
}

func TestAPolicyIsActiveUnlessItSaysOtherwise(t *testing.T) {
	for body, want := range map[string]policy.Status{`{}`: policy.Active, `{"active":null}`: policy.Active, `{"active":true}`: policy.Active, `{"active":false}`: policy.Paused} {
		var p policy.Policy
		if err := json.Unmarshal([]byte(body), &p); err != nil || p.Status != want {
			t.Errorf("%s is %v, %v", body, p.Status, err)
		}
	}
}

func TestALabelHasTwoOrMoreSegments(t *testing.T) {
	for text, valid := range map[string]bool{
		"campaign:42": true, "buyer-acme:line_item:7": true,
		"campaign": false, "campaign:": false, ":42": false, "a::b": false, "a:b c": false, "a:b\n": false, "a:" + strings.Repeat("b", 255): false,
	} {
		if _, err := policy.ParseLabel(text); (err == nil) != valid {
			t.Errorf("%q gives %v", text, err)
		}
	}
}
