package tmpx

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"example.com/capline/internal/testing/must"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestPublishedShapesHaveExactlyTheirFields(t *testing.T) {
	keys := must.Get(NewKeySet(newKey("k1", 1700000000)))
	common := fmt.Sprintf(`"kid":"k1","kty":"OKP","crv":"X25519","use":"enc","x":%q`, keys.Private().Keys[0].X)
	if got := string(must.Get(json.Marshal(keys.ForAdAgents()))); got != "[{"+common+"}]" {
		t.Errorf("adagents.json: %s", got)
	}
	published := must.Get(json.Marshal(keys.ForIdentityAgent()))
	if string(published) != `{"keys":[{`+common+`,"adcp_use":"tmpx-encrypt","iat":1700000000}]}` {
		t.Errorf("identity agent: %s", published)
	}
	if _, err := keys.Open(must.Get(must.Get(ParseKeySet(published)).Key("k1").Seal(sample))); err != nil {
		t.Errorf("a token for the published key: %v", err)
	}
}

func TestBadKeyFileIsRefusedWithItsCause(t *testing.T) {
	good, other := must.Get(NewKeySet(newKey("k1", 1))).Private().Keys[0], must.Get(NewKeySet(newKey("k2", 1))).Private().Keys[0]
	for cause, change := range map[string]func(*JWK){
		"a kid is":        func(j *JWK) { j.Kid = "too-long-kid" },
		"X25519":          func(j *JWK) { j.Crv = "Ed25519" },
		`"x" must`:        func(j *JWK) { j.X = j.X[4:] },
		`"d" must`:        func(j *JWK) { j.D += "!" },
		"the public half": func(j *JWK) { j.X = other.X },
		`no "d"`:          func(j *JWK) { j.D = "" },
		"two keys":        func(j *JWK) { j.Kid = other.Kid },
	} {
		bad := good
		change(&bad)
		_, err := ParsePrivateKeySet(must.Get(json.Marshal(JWKSet{[]JWK{other, bad}})))
		if err == nil || !strings.Contains(err.Error(), cause) || strings.Contains(err.Error(), good.D) {
			t.Errorf("got %v, want %q", err, cause)
		}
	}
}

func TestSealingKeyIsTheNewestThatIsOldEnough(t *testing.T) {
	keys := must.Get(NewKeySet(newKey("new", 300), newKey("old", 100), newKey("mid", 200), newKey("mid2", 200)))
	for issuedBy, want := range map[int64]string{50: "old", 199: "old", 200: "mid2", 400: "new"} {
		if got := keys.SealingKey(time.Unix(issuedBy, 0)).ID(); got != want {
			t.Errorf("at %d: got %s, want %s", issuedBy, got, want)
		}
	}
}

func TestKeyFileAsWindowsSavesItIsRead(t *testing.T) {
	text := must.Get(json.MarshalIndent(must.Get(NewKeySet(newKey("k1", 1))).Private(), "", "\t"))
	path := filepath.Join(t.TempDir(), "keys.json")
	check(t, os.WriteFile(path, []byte("\ufeff"+strings.ReplaceAll(string(text), "\n", "\r\n")), 0o600))
	if must.Get(LoadKeyring(path)).Keys().Key("k1") == nil {
		t.Error("k1 is missing")
	}
}

func TestKeyringFollowsAKubernetesSecretAndSurvivesABadFile(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		publish := func(version string, write func(path string) error) {
			check(t, os.Mkdir(filepath.Join(dir, version), 0o700))
			check(t, write(filepath.Join(dir, version, "keys.json")))
			check(t, os.Symlink(version, filepath.Join(dir, "..next")))
			check(t, os.Rename(filepath.Join(dir, "..next"), filepath.Join(dir, "..data")))
			time.Sleep(3 * time.Second) // of the bubble's clock
			synctest.Wait()
		}
		publish("v1", must.Get(NewKeySet(newKey("k1", 1))).WriteFile)
		check(t, os.Symlink("..data/keys.json", filepath.Join(dir, "keys.json")))
		ring := must.Get(LoadKeyring(filepath.Join(dir, "keys.json")))
		core, logs := observer.New(zap.ErrorLevel)
		go ring.Watch(t.Context(), zap.New(core))

		publish("v2", func(path string) error { return os.WriteFile(path, []byte(`{"keys":[`), 0o600) })
		if ring.Keys().Key("k1") == nil || logs.Len() != 1 {
			t.Errorf("after a bad file: keys %v, %d errors logged", ring.Keys().Keys(), logs.Len())
		}
		publish("v3", must.Get(NewKeySet(newKey("k2", 2))).WriteFile)
		if ring.Keys().Key("k1") != nil || ring.Keys().Key("k2") == nil {
			t.Errorf("after a good file: keys %v", ring.Keys().Keys())
		}
	})
}

func TestKeysGivenInPlaceOfTheirPathAreNotRepeated(t *testing.T) {
	text := must.Get(json.Marshal(must.Get(NewKeySet(must.Get(GenerateKey("k1", time.Now())))).Private()))
	for _, setting := range []string{string(text), base64.StdEncoding.EncodeToString(text)} {
		_, err := LoadKeyring(setting)
		if err == nil || strings.Contains(err.Error(), setting[len(setting)/2:]) || !strings.Contains(err.Error(), "path of a file") {
			t.Errorf("got %v", err)
		}
	}
}
