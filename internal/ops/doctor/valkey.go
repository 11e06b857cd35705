package doctor

import (
	"context"
	"fmt"
	"slices"
	"time"

	"example.com/capline/pkg/store"
)

const (
	// Caps expire on whole seconds by Valkey's clock, and are computed by ours.
	skewWarning = time.Second
	// Beyond this, Valkey starts to take fenced writes for ones that came too late.
	skewFailure = store.FenceSpan / 2
	// fullRatio leaves time to add memory before writes are refused.
	fullRatio = 0.8
)

// expiryCrash lists the releases with the fault that valkey-io/valkey pull 3950 mends.
var expiryCrash = []string{"9.0.0", "9.0.1", "9.0.2", "9.0.3", "9.0.4", "9.1.0"}

// Memory stands in for Valkey under `capline dev`, which may run without one.
func (r *Report) Memory() {
	subject{r, "Valkey"}.add(OK, "none is needed: `capline dev` keeps its logs in memory")
}

// Valkey examines each primary behind a URL. setting is the name of the variable that gave it.
func (r *Report) Valkey(ctx context.Context, setting, url string, security store.Security) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	s := subject{r, "Valkey"}
	if url == "" {
		s.add(Failure, "%s is not set: give a URL such as valkey://host:6379 (only `capline dev` runs without one)", setting)
		return
	}
	valkey, err := store.Dial(url, security)
	if err != nil {
		s.add(Failure, "%s %v", setting, err)
		return
	}
	defer valkey.Close()
	asked := time.Now()
	primaries, err := valkey.Primaries(ctx)
	answered := time.Now()
	if err != nil {
		s.add(Failure, "%s cannot be used: %v", setting, err)
		return
	}
	client, kind := valkey.Client(), "Valkey"
	if valkey.IsKvrocks() { // It has no rights that could be missing.
		kind = "Kvrocks"
	} else if err := client.Do(ctx, client.B().Eval().Script("return 0").Numkeys(0).Build()).Error(); err != nil {
		s.add(Failure, "%s cannot run scripts, through which Capline writes: allow its user EVAL and EVALSHA (%v)", setting, err)
	}
	for _, server := range primaries {
		examineServer(subject{r, kind + " " + server.Address}, server, func(name string) string { return server.Setting(ctx, name) }, asked, answered)
	}
}

// examineServer looks at an INFO that the server gave between two times of our clock.
func examineServer(s subject, server store.Server, setting func(name string) string, asked, answered time.Time) {
	if s.failed(server.Check()) {
		return
	}
	summary := "Kvrocks " + server.Info["kvrocks_version"]
	if server.IsKvrocks() {
		examineKvrocks(s, server, setting)
		used, limit := server.Disk()
		summary += fmt.Sprintf(", %.1f of %.1f GB of disk used", used/1e9, limit/1e9)
	} else {
		examineValkey(s, server)
		summary = fmt.Sprintf("version %s, %s of %s used", server.Info["valkey_version"], server.Info["used_memory_human"], server.Info["maxmemory_human"])
	}
	theirs := time.UnixMicro(int64(server.Number("server_time_usec")))
	if skew := max(asked.Sub(theirs), theirs.Sub(answered)); skew > skewWarning && server.Info["server_time_usec"] != "" {
		status := Warning
		if skew > skewFailure {
			status = Failure
		}
		s.add(status, "its clock is %s from this machine's, so caps lift at the wrong time: run NTP on both", skew.Round(100*time.Millisecond))
	}
	s.otherwise("%s, the clocks agree", summary)
}

func examineValkey(s subject, server store.Server) {
	used, limit := server.Number("used_memory"), server.Number("maxmemory")
	switch {
	case limit == 0:
		s.warn("it has no maxmemory, so when full it is killed and forgets, where it could have paused Capline: set one")
	case used >= fullRatio*limit:
		s.warn("it is %.0f%% full, and at 100%% the workers stall: raise its maxmemory, or add a shard", 100*used/limit)
	}
	if server.Number("aof_enabled") == 0 && server.Number("connected_slaves") == 0 {
		s.warn("it has no replica and no append-only file, so after a crash all of it must be restored from Kafka: add one of them")
	}
	version := server.Info["valkey_version"]
	if slices.Contains(expiryCrash, version) {
		s.warn("version %s can crash when a client writes to a hash whose fields have just expired. Capline avoids that, but other writers may not: upgrade it", version)
	}
}
