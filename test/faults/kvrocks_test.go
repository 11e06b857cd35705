//go:build integration

package faults

import (
	"os"
	"os/exec"
	"os/signal"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"example.com/capline/internal/testing/servers"
)

// ownLogs starts a server for the logs: a Valkey, which takes cap state too, or under CAPLINE_TEST_LOGS=kvrocks a Kvrocks.
func ownLogs(t *testing.T) *servers.ValkeyServer {
	t.Helper()
	return servers.StartValkey(t, logOptions(t))
}

// logOptions takes lines of configuration that only a Valkey gets.
func logOptions(t *testing.T, valkeyConfig ...string) servers.ValkeyOptions {
	t.Helper()
	if servers.LogsInKvrocks(t) {
		return servers.ValkeyOptions{Kvrocks: true}
	}
	return servers.ValkeyOptions{Config: valkeyConfig}
}

// ownStores is ownLogs for a test that also looks into the server of cap state.
func ownStores(t *testing.T) (logs, caps *servers.ValkeyServer, settings servers.Settings) {
	t.Helper()
	if logs = ownLogs(t); !logs.IsKvrocks() {
		return logs, logs, logs.Settings()
	}
	caps = ownValkey(t)
	return logs, caps, servers.Merge(logs.Settings(), caps.Settings().ForCapState())
}

// capsBesideKvrocks gives a rig whose logs are in Kvrocks a Valkey for cap state by package, unless it has one.
func capsBesideKvrocks(t *testing.T, settings servers.Settings) servers.Settings {
	t.Helper()
	if !servers.LogsInKvrocks(t) || settings["CAPLINE_CAP_VALKEY_URL"] != "" || settings["CAPLINE_CAP_LAYOUT"] == "labels" {
		return settings
	}
	return servers.Merge(settings, ownValkey(t).Settings().ForCapState())
}

func skipOnKvrocks(t *testing.T, reason string) {
	t.Helper()
	if servers.LogsInKvrocks(t) {
		t.Skip("not with the logs in Kvrocks: " + reason)
	}
}

func onlyOnKvrocks(t *testing.T) {
	t.Helper()
	if !servers.LogsInKvrocks(t) {
		t.Skip("it needs CAPLINE_TEST_LOGS=kvrocks")
	}
}

var byLabel = servers.Settings{"CAPLINE_CAP_LAYOUT": "labels"}

func TestKvrocksThatHoldsEverythingIsKilledLosesPowerAndLosesItsDisk(t *testing.T) {
	t.Parallel()
	onlyOnKvrocks(t)
	kvrocks := ownLogs(t)
	r := start(t, kvrocks.Settings(), byLabel)
	r.change()
	r.recovers("kill -9", kvrocks.Restart)

	// Without power, it loses what it has acknowledged and the system has not yet written.
	written := t.TempDir()
	kvrocks.Freeze()
	check(t, os.CopyFS(written, os.DirFS(kvrocks.Dir)))
	kvrocks.Thaw()
	r.change()
	r.flow()
	r.quiet()
	r.stop(r.ExposureWorker)
	kvrocks.Kill()
	check(t, os.RemoveAll(kvrocks.Dir))
	check(t, os.Rename(written, kvrocks.Dir))
	kvrocks.Start()
	r.confirmLoss()
	r.ExposureWorker.Start()
	r.awaitCaughtUp()

	r.heals("its disk was lost", kvrocks.Wipe)
	r.verify()
}

func TestKvrocksThatCannotWriteStallsAndLosesNothing(t *testing.T) {
	t.Parallel()
	onlyOnKvrocks(t)
	signal.Ignore(syscall.SIGXFSZ) // Kvrocks inherits that, so past its limit a write fails, as on a full disk.
	kvrocks := ownLogs(t)
	r := start(t, kvrocks.Settings())
	servers.Output(t, exec.Command("prlimit", "--fsize=1", "--pid", strconv.Itoa(kvrocks.PID())))
	r.change()
	r.awaitRetries(r.ExposureWorker)
	if !strings.Contains(r.ExposureWorker.Log(), "IO error") {
		t.Error("the log does not name the cause")
	}
	r.recovers("a restart with room", kvrocks.Restart)
	r.verify()
}

func TestReshardingKvrocksLosesNothing(t *testing.T) {
	t.Parallel()
	onlyOnKvrocks(t)
	cluster := servers.StartValkeyCluster(t, logOptions(t))
	r := start(t, cluster.Settings(), byLabel)
	r.change()
	r.recovers("1,000 slots began to move", func() { cluster.MoveKvrocksSlots(0, 1, "0-999") })
	r.verify()
	if n := r.losses(); n > 0 {
		t.Errorf("it was taken for %v losses", n)
	}
}

func TestLogsMoveFromValkeyToKvrocks(t *testing.T) {
	t.Parallel()
	onlyOnKvrocks(t)
	valkey := ownValkey(t).Settings()
	r := start(t, valkey, valkey.ForCapState())
	r.stop(r.ExposureWorker, r.CapfireWorker, r.PolicyReeval, r.IdentityMatch)
	r.Settings = servers.Merge(r.Settings, ownLogs(t).Settings())
	r.ExposureWorker, r.CapfireWorker, r.PolicyReeval = r.another(worker.program), r.another(writer.program), r.another(sweeper.program)
	r.IdentityMatch = r.another("identity-match")
	r.openBackends()
	r.verify()
}
