package cli_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"reflect"
	"strings"
	"testing"

	"github.com/vmihailenco/msgpack/v5"

	"example.com/capline/internal/ops/catalogfile"
	"example.com/capline/internal/service/dev"
	"example.com/capline/internal/support/jsonfield"
	"example.com/capline/internal/testing/must"
	"example.com/capline/pkg/event"
	"example.com/capline/pkg/policy"
)

const (
	week     = `"window":{"interval":7,"unit":"days"}`
	cooldown = `"suppress":{"interval":30,"unit":"minutes"}`
	campaign = `"max_impression_count":3,"window":{"interval":1,"unit":"campaign"},"starts_at":"2027-03-01T00:00:00+09:00"`
	// The topic alone takes this: 0.1.0 wrote a maximum of 0 there for a policy without one.
	zeroInAWindow = `"max_impression_count":0,` + week + "," + cooldown
)

// verdicts holds the fields of policies, and the field for which each is refused, if any.
var verdicts = []struct{ fields, refused string }{
	{`"max_impression_count":5,` + week, ""},
	{`"max_impression_count":10000,"time_zone":"Europe/Berlin","active":false,` + week + "," + cooldown, ""},
	{cooldown, ""},
	{`"max_impression_count":0,` + cooldown, ""},
	{week + "," + cooldown, ""},
	{campaign + `,"ends_at":"2027-03-20T12:30:15Z"`, ""},
	{`"per":"individuals","strict":true,` + cooldown, ""},
	{`"per":"cookies",` + cooldown, ""},
	{`"per":"households",` + cooldown, "per"},
	{zeroInAWindow, "max_impression_count"},
	{`"max_impression_count":0,` + week, "max_impression_count"},
	{`"max_impression_count":0`, "max_impression_count"},
	{`"max_impression_count":-1,` + week, "max_impression_count"},
	{`"max_impression_count":10001,` + week, "max_impression_count"},
	{`"max_impression_count":1.5,` + week, "max_impression_count"},
	{week, "max_impression_count"},
	{`"max_impression_count":5`, "window"},
	{`"max_impression_count":5,"window":{"interval":0,"unit":"days"}`, "window"},
	{`"max_impression_count":5,"window":{"interval":1,"unit":"years"}`, "window"},
	{`"suppress":{"interval":1,"unit":"months"}`, "suppress"},
	{`"time_zone":"Berlin",` + cooldown, "time_zone"},
	{`"starts_at":"2027-03-01T00:00:00Z",` + cooldown, "starts_at"},
	{campaign, "ends_at"},
	{campaign + `,"ends_at":"2027-02-01T00:00:00Z"`, "ends_at"},
	{campaign + `,"ends_at":"2027-03-20"`, "ends_at"},
}

func objectOf(fields string) (object map[string]any) {
	must.Get(0, json.Unmarshal([]byte("{"+fields+"}"), &object))
	return object
}

func flagsOf(fields string) (flags []string) {
	for name, value := range objectOf(fields) {
		if window, ok := value.(map[string]any); ok {
			value = strings.Replace(fmt.Sprint(window["interval"], " ", window["unit"]), "1 campaign", "campaign", 1)
		}
		flag := fmt.Sprintf("--%s=%v", name, value)
		flags = append(flags, strings.NewReplacer("_impression_count", "", "_", "-", "active=false", "paused").Replace(flag))
	}
	return flags
}

// route takes a policy's fields, and returns the policy that it makes of them.
type route func(label, fields string) (policy.Policy, error)

func routesTo(t *testing.T, stack *dev.Stack) map[string]route {
	stored := func(label string) (p policy.Policy, err error) {
		err = json.Unmarshal([]byte(run(t, 0, label, "policy", "get", label, "--json")), &p)
		return p, err
	}
	send := func(label, method, path, body string) (policy.Policy, error) {
		request := must.Get(http.NewRequestWithContext(t.Context(), method, stack.Settings[dev.AdminURL]+path, strings.NewReader(body)))
		request.Header.Set("Authorization", "Bearer "+stack.Settings[dev.AdminToken])
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		var refusal struct{ Field string }
		if must.Get(0, json.NewDecoder(response.Body).Decode(&refusal)); response.StatusCode != http.StatusOK {
			return policy.Policy{}, fmt.Errorf("refused for %s", refusal.Field)
		}
		return stored(label)
	}
	command := func(label, stdin string, args ...string) (policy.Policy, error) {
		if status, _, remarks := capline(t, stdin, args...); status != 0 {
			return policy.Policy{}, fmt.Errorf("%s", remarks)
		}
		return stored(label)
	}
	file := func(label, fields string) string { return `{"policies":[{"fcap_key":"` + label + `",` + fields + "}]}" }
	record := func(format event.Format, marshal func(any) ([]byte, error)) route {
		return func(label, fields string) (policy.Policy, error) {
			change, err := new(event.Decoder).Change(must.Get(marshal(objectOf(fields+`,"v":1,"kind":"put_policy","fcap_key":"`+label+`"`))), format)
			return change.Policy, err
		}
	}
	return map[string]route{
		"put": func(label, fields string) (policy.Policy, error) {
			return send(label, http.MethodPut, "/v1/policies/"+label, "{"+fields+"}")
		},
		"catalog": func(label, fields string) (policy.Policy, error) {
			return send(label, http.MethodPost, "/v1/catalog", file(label, fields))
		},
		"file": func(label, fields string) (policy.Policy, error) {
			return command(label, file(label, fields), "apply", "-")
		},
		"flags": func(label, fields string) (policy.Policy, error) {
			return command(label, "", append([]string{"policy", "put", label}, flagsOf(fields)...)...)
		},
		"topic":      record(event.MessagePack, msgpack.Marshal),
		"topic-json": record(event.JSON, json.Marshal),
	}
}

func TestAPolicyGetsTheSameVerdictByEveryRoute(t *testing.T) {
	accepted := map[policy.Label]policy.Policy{}
	for name, take := range routesTo(t, startStack(t)) {
		for n, c := range verdicts {
			if c.fields == zeroInAWindow && strings.HasPrefix(name, "topic") {
				c.refused = ""
			}
			var want policy.Policy
			label := fmt.Sprint(name, ":", n)
			got, err := take(label, c.fields)
			switch {
			case c.refused != "" && (err == nil || !strings.Contains(err.Error(), c.refused)):
				t.Errorf("%s of %s: got %v, want a refusal for %s", name, c.fields, err, c.refused)
			case c.refused != "":
			case err != nil || json.Unmarshal([]byte("{"+c.fields+"}"), &want) != nil || !got.Equal(want):
				t.Errorf("%s of %s: got %+v (%v)", name, c.fields, got, err)
			default:
				accepted[policy.Label(label)] = want
			}
		}
	}
	exported := must.Get(catalogfile.Read(strings.NewReader(run(t, 0, "policies:", "export")), policy.DefaultRetention))
	if len(exported.Problems) > 0 {
		t.Errorf("the export has problems: %v", exported.Problems)
	}
	for _, p := range exported.File.Policies {
		if !p.Equal(accepted[p.Label]) {
			t.Errorf("the export has %+v, want %+v", p, accepted[p.Label])
		}
	}
}

func TestTheVerdictsCoverEveryFieldOfAPolicy(t *testing.T) {
	var valid string
	for _, c := range verdicts {
		if c.refused == "" {
			valid += c.fields
		}
	}
	for _, name := range jsonfield.Names(reflect.TypeFor[policy.Policy]()) {
		if !strings.Contains(valid, `"`+name+`":`) {
			t.Errorf("add a valid policy with %s to verdicts", name)
		}
	}
}
