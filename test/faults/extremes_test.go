//go:build integration

package faults

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/valkey-io/valkey-go"

	"example.com/capline/internal/engine/logformat"
	"example.com/capline/internal/testing/servers"
	"example.com/capline/pkg/api"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/event"
	"example.com/capline/pkg/policy"
	"example.com/capline/pkg/stream"
)

func TestOneIdentityWithAMillionImpressionsStaysBounded(t *testing.T) {
	t.Parallel()
	valkey := ownLogs(t)
	// As the chart sets it, for a container of maxMegabytes.
	const maxMegabytes = 512
	r := start(t, valkey.Settings(), servers.Settings{"GOMEMLIMIT": "460MiB"})
	const total, piece = 1_000_000, 50_000
	_, bot := identitiesOf("bot")
	first := time.Now().UnixMilli() - total
	nth := func(n int) event.Exposure {
		return event.Exposure{ID: fmt.Sprint("bot-", n), At: first + int64(n), Package: market(1).ref(served[n%len(served)]), Identities: bot}
	}

	// As a backlog, so that every fetch is full. Such alike records also compress the most.
	r.stop(r.ExposureWorker)
	producer, err := r.backends.Kafka.Client("", kgo.DefaultProduceTopic(r.backends.Kafka.Name(stream.Exposures)), kgo.ProducerBatchCompression(kgo.ZstdCompression()))
	check(t, err)
	defer producer.Close()
	for from := 0; from < total; from += piece {
		records := make([]*kgo.Record, piece)
		for i := range records {
			e := nth(from + i)
			records[i] = &kgo.Record{Key: e.AppendKey(nil), Value: e.Append(nil)}
		}
		check(t, producer.ProduceSync(t.Context(), records...).FirstErr())
	}
	began := time.Now()
	r.ExposureWorker.Start()
	r.change()
	r.catchUp()
	took, seconds := since(began), r.metric(r.ExposureWorker, "process_cpu_seconds_total")
	peak := r.peakMegabytes(r.ExposureWorker)
	reply := valkey.Do("STRLEN", "user:exposures:"+bot[0].String())
	size, err := reply.AsInt64()
	check(t, err)
	r.measured("counted in %s, and %.1f s of CPU; the log has %d kB, and the worker had at most %d MB", took, seconds, size>>10, peak)
	if size > 1<<20 || peak >= maxMegabytes {
		t.Errorf("the log is over 1 MB, or the worker over %d MB", maxMegabytes)
	}

	// The oracle is quadratic, so it cannot take even the 20,000 that a log keeps. It is given
	// the newest, which decide every cap. The log is held to all of those 20,000.
	r.seen.ignore = func(e *event.Exposure) bool { return strings.HasPrefix(e.ID, "bot-") }
	for n := total - logformat.MaxImpressions; n < total; n++ {
		e := nth(n)
		if n < total-100 {
			r.seen.background = append(r.seen.background, e)
			continue
		}
		r.seen.events = append(r.seen.events, e)
		r.load.note(&impression{Exposure: e})
	}
	r.verify()
}

// Valkey reclaims a hash's expired fields 80 at a time. Up to 9.0.4 and 9.1.0 it
// aborts on a write to the last one left of many, which pkg/store/hashes.lua avoids.
const (
	manyPackages = 80*13 + 1
	manyUsers    = 50
)

func TestAThousandEntriesThatExpireTogetherAreWrittenAgain(t *testing.T) {
	t.Parallel()
	skipOnKvrocks(t, "it is about cap state by package, which stays in Valkey")
	// A high frequency makes each spell of reclaiming short.
	server := ownValkey(t, "enable-debug-command local", "hz 500", "crash-memcheck-enabled no")
	r := start(t, server.Settings())
	const label = "advertiser:large"
	file := api.File{Version: api.FileVersion, Policies: []api.Policy{
		{Label: label, Policy: policy.Policy{Suppress: policy.Window{Interval: 1, Unit: policy.Hours}}},
	}}
	var fields, hashes []string
	for n := range manyPackages {
		ref := market(markets).ref(catalog.PackageID(strconv.Itoa(n)))
		file.Packages, fields = append(file.Packages, catalog.Package{Ref: ref, Labels: []policy.Label{label}}), append(fields, string(ref.Field()))
	}
	r.apply(file)
	capAll := func(round string) {
		// In a new second, or the cap would only repeat the last, and not be fired.
		r.awaitMore("the clock", 1, func() float64 { return float64(time.Now().Unix()) })
		for n := range manyUsers {
			user := fmt.Sprint("large-", n)
			if !r.load.send(user+round, file.Packages[n].Ref, user) {
				t.Fatal("a pixel was refused")
			}
			_, keys := identitiesOf(user)
			hashes = append(hashes[:n], "fcap:"+keys[0].String())
		}
		r.awaitHandled(worker, sweeper)
	}
	// The moment with one field left is short, and can be missed.
	ripe := 0
	for round := 0; ripe == 0; round++ {
		if round == 20 {
			t.Fatal("Valkey never stopped with one field left")
		}
		capAll(fmt.Sprint("-", round))
		r.catchUp()
		// The hour passes.
		server.Do("DEBUG", "SET-ACTIVE-EXPIRE", "0")
		for _, hash := range hashes {
			server.Do(append([]string{"HPEXPIRE", hash, "50", "FIELDS", strconv.Itoa(manyPackages)}, fields...)...)
		}
		r.await("the last entries to expire", func(context.Context) error {
			reply := server.Do("HEXISTS", hashes[manyUsers-1], fields[0])
			if live, err := reply.AsBool(); live || err != nil {
				return errors.Join(errors.New("they are live"), err)
			}
			return nil
		})
		ripe = reclaimUntilOneIsLeft(t, server, hashes)
	}
	r.measured("%d of %d hashes are written with one expired field left", ripe, manyUsers)

	began := time.Now()
	capAll("-again")
	r.await("the entries to be back", func(context.Context) error {
		if !server.Running() {
			t.Fatal("Valkey has crashed")
		}
		if lengths := lengthsOf(t, server, hashes); slices.Min(lengths) < manyPackages {
			return fmt.Errorf("the hashes have %v fields", lengths)
		}
		return nil
	})
	r.measured("%d entries were back after %s", manyUsers*manyPackages, since(began))
	server.Do("DEBUG", "SET-ACTIVE-EXPIRE", "1")
	r.verify()
}

// reclaimUntilOneIsLeft lets Valkey reclaim fields a moment at a time, until some
// hashes have exactly one or all have none, and returns how many have one.
func reclaimUntilOneIsLeft(t *testing.T, server *servers.ValkeyServer, hashes []string) (ripe int) {
	t.Helper()
	client := server.Client()
	command := func(words ...string) valkey.Completed { return client.B().Arbitrary(words...).Build() }
	for ripe == 0 {
		// In one pipeline, so that the server times the moment, however busy the machine is.
		for _, reply := range client.DoMulti(t.Context(),
			command("DEBUG", "SET-ACTIVE-EXPIRE", "1"), command("WAIT", "1", "1"), command("DEBUG", "SET-ACTIVE-EXPIRE", "0")) {
			check(t, reply.Error())
		}
		lengths := lengthsOf(t, server, hashes)
		if slices.Max(lengths) == 0 {
			return 0
		}
		for _, n := range lengths {
			if n == 1 {
				ripe++
			}
		}
	}
	return ripe
}

// lengthsOf counts the hashes' fields, with those that have expired and are not yet reclaimed.
func lengthsOf(t *testing.T, server *servers.ValkeyServer, hashes []string) []int64 {
	t.Helper()
	const script = `local n = {} for i, hash in ipairs(KEYS) do n[i] = server.call('HLEN', hash) end return n`
	reply := server.Do(append([]string{"EVAL", script, strconv.Itoa(len(hashes))}, hashes...)...)
	lengths, err := reply.AsIntSlice()
	check(t, err)
	return lengths
}
