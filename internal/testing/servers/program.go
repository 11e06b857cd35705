package servers

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"example.com/capline/pkg/tmpx"
)

var built struct {
	sync.Mutex
	dir string
}

// Binary returns the path of one of Capline's programs, built from this checkout.
func Binary(t T, program string) string {
	t.Helper()
	built.Lock()
	defer built.Unlock()
	if built.dir == "" {
		// A lasting folder lets `go build` skip the linking for all but the first package.
		root := Root(t)
		dir := filepath.Join(root, ".tools", "bin")
		check(t, os.MkdirAll(dir, 0o750))
		lock := flock.New(dir + ".lock")
		check(t, lock.Lock())
		defer lock.Close()
		Output(t, exec.Command("go", "build", "-C", root, "-buildvcs=false", "-o", dir, "./cmd/..."))
		built.dir = dir
	}
	return filepath.Join(built.dir, program)
}

// Command returns a command that runs one of Capline's programs with the settings.
// Run it with [Output], or by hand where it may fail.
func Command(t T, settings Settings, program string, args ...string) *exec.Cmd {
	t.Helper()
	cmd := exec.Command(Binary(t, program), args...)
	// An empty folder keeps a developer's own `capline dev` from filling in settings.
	cmd.Env = Merge(Settings{"CAPLINE_DEV_DIR": t.TempDir()}, settings).Environ()
	return cmd
}

// Program is one of Capline's services, running as a child process.
type Program struct {
	*Process
	URL    string // of its main listener, if it has one
	OpsURL string // of /healthz, /readyz and /metrics
}

// StartProgram starts a service on free ports, and waits until it is ready.
func StartProgram(t T, settings Settings, program string, args ...string) *Program {
	t.Helper()
	p := spawnProgram(t, settings, program, args...)
	p.awaitReady()
	return p
}

func spawnProgram(t T, settings Settings, program string, args ...string) *Program {
	t.Helper()
	settings = Merge(Settings{"CAPLINE_LISTEN": FreeAddress(t), "CAPLINE_OPS_LISTEN": FreeAddress(t)}, settings)
	p := &Program{URL: "http://" + settings["CAPLINE_LISTEN"], OpsURL: "http://" + settings["CAPLINE_OPS_LISTEN"]}
	command := func() *exec.Cmd { return Command(t, settings, program, args...) }
	p.Process = newProcess(t, program, command, func() error { return Probe(&http.Client{Timeout: 2 * time.Second}, p.OpsURL+"/readyz") })
	p.Spawn()
	return p
}

// Probe returns nil when a GET of url gives 200.
func Probe(client *http.Client, url string) error {
	response, err := client.Get(url)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("GET %s: %s", url, response.Status)
	}
	return nil
}

// Secrets returns a new TMPX key file, pixel secret and tokens.
func Secrets(t T) Settings {
	t.Helper()
	key, err := tmpx.GenerateKey("t1", time.Now().Add(-24*time.Hour))
	check(t, err)
	keys, err := tmpx.NewKeySet(key)
	check(t, err)
	path := filepath.Join(t.TempDir(), "keys.json")
	check(t, keys.WriteFile(path))
	secret := func() string { return rand.Text() + rand.Text() }
	return Settings{"CAPLINE_TMPX_KEYS": path, "CAPLINE_PIXEL_SECRET": secret(), "CAPLINE_ADMIN_TOKEN": secret(), "CAPLINE_MATCH_TOKEN": secret()}
}

// Pipeline is one instance of each service.
type Pipeline struct {
	// Settings holds the back ends, the secrets and CAPLINE_ADMIN_URL: what another
	// instance or a `capline` command needs.
	Settings Settings

	Ingest, ExposureWorker, CapfireWorker, PolicyReeval, IdentityMatch *Program
}

// StartPipeline makes secrets and topics, and starts every service on the given back ends.
func StartPipeline(t T, backends ...Settings) *Pipeline {
	t.Helper()
	settings := Merge(Secrets(t), Merge(backends...))
	Output(t, Command(t, settings, "capline", "topics", "create"))
	p := &Pipeline{
		Settings:       settings,
		Ingest:         spawnProgram(t, settings, "ingest"),
		ExposureWorker: spawnProgram(t, settings, "exposure-worker"),
		CapfireWorker:  spawnProgram(t, settings, "capfire-worker"),
		PolicyReeval:   spawnProgram(t, settings, "policy-reeval"),
		IdentityMatch:  spawnProgram(t, settings, "identity-match"),
	}
	for _, program := range []*Program{p.Ingest, p.ExposureWorker, p.CapfireWorker, p.PolicyReeval, p.IdentityMatch} {
		program.awaitReady()
	}
	p.Settings = Merge(settings, Settings{"CAPLINE_ADMIN_URL": p.PolicyReeval.URL})
	return p
}
