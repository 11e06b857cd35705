//go:build integration

package faults

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"

	"example.com/capline/internal/testing/servers"
	"example.com/capline/internal/testing/testkit"
	"example.com/capline/pkg/event"
	"example.com/capline/pkg/identity"
	"example.com/capline/pkg/stream"
)

func TestExposuresThatExpireUnreadAreReportedWithTheirNumberAndPeriod(t *testing.T) {
	t.Parallel()
	r := start(t, ownLogs(t).Settings())
	began := time.Now()
	r.stop(r.ExposureWorker)
	r.flow()
	r.load.stop()
	ranges, err := r.backends.Kafka.Ranges(t.Context(), stream.Exposures)
	check(t, err)
	committed, err := r.backends.Kafka.Committed(t.Context(), worker.topic, worker.program)
	check(t, err)
	var ends kadm.Offsets
	var unread int64
	for partition, all := range ranges {
		ends.AddOffset(r.backends.Kafka.Name(stream.Exposures), partition, all.End, -1)
		unread += all.End - committed[partition]
	}
	_, err = r.backends.Kafka.Admin().DeleteRecords(t.Context(), ends)
	check(t, err)

	r.ExposureWorker.Start()
	r.awaitMetric(r.ExposureWorker, "capline_consumer_expired_total", float64(unread))
	if reported := r.metric(r.ExposureWorker, "capline_consumer_expired_total"); reported != float64(unread) {
		t.Errorf("%v are reported, and %d expired", reported, unread)
	}
	// The period's start, its end and the time that it was noticed are all in this test.
	if mean := r.metric(r.ExposureWorker, "capline_consumer_expired_timestamp_seconds") / 3; mean < float64(began.Unix()-60) || mean > float64(time.Now().Unix()+1) {
		t.Errorf("the period lies around %v", time.Unix(int64(mean), 0))
	}
	r.load.start()
	r.flow()
	r.catchUp()
}

func TestAProgramWithAShorterRetentionOrReplayWindowCutsNoHistory(t *testing.T) {
	t.Parallel()
	r := start(t, ownLogs(t).Settings())
	r.quiet()
	user, ref := []identity.Key{testkit.Key(1, 0)}, market(0).ref("b")
	send := func(id string, age time.Duration) {
		testkit.Produce(t, r.backends, event.Exposure{ID: id, At: time.Now().Add(-age).UnixMilli(), Package: ref, Identities: user, Nonce: "0102030405060708"})
		r.catchUp()
	}
	const tenDays = 10 * 24 * time.Hour
	send("first", tenDays)

	r.stop(r.ExposureWorker)
	tooShort := servers.Merge(r.Settings, servers.Settings{"CAPLINE_RETENTION": "10m", "CAPLINE_OPS_LISTEN": "127.0.0.1:0"})
	if out, err := servers.Command(t, tooShort, worker.program).CombinedOutput(); err == nil || !strings.Contains(string(out), "CAPLINE_RETENTION") {
		t.Errorf("with a retention that a policy exceeds, it says %s: %v", out, err)
	}
	r.ExposureWorker = r.another(worker.program, servers.Settings{"CAPLINE_RETENTION": "3d", "CAPLINE_REPLAY_WINDOW": "1s"})
	r.awaitMetric(r.ExposureWorker, "capline_settings_differ", 1)
	send("second", tenDays-time.Minute)
	history, err := r.backends.Logs.Read(t.Context(), r.backends.Catalog.Snapshot(), user)
	if check(t, err); len(slices.Collect(history.Impressions(user...))) != 2 {
		t.Errorf("the log holds %v", slices.Collect(history.Impressions(user...)))
	}
}

func TestAnErasureLeavesNoTraceOfAnImpressionFromAClockThatIsAhead(t *testing.T) {
	t.Parallel()
	skipOnKvrocks(t, "it lists the keys of one server")
	valkey := ownValkey(t)
	r := start(t, valkey.Settings())
	r.quiet()
	user := testkit.Key(2, 0)
	testkit.Produce(t, r.backends, event.Exposure{ID: "ahead", At: time.Now().Add(50 * time.Second).UnixMilli(), Package: market(0).ref("c"), Identities: []identity.Key{user}})
	erased, err := r.admin().Erase(t.Context(), user.String())
	if check(t, err); erased.Impressions != 1 && !erased.Inexact {
		t.Errorf("it removed %d impressions", erased.Impressions)
	}
	r.catchUp()
	const traces = `local found = server.call('KEYS', '*' .. ARGV[1] .. '*')
		for _, list in ipairs(server.call('KEYS', 'index:*')) do
			if server.call('LPOS', list, ARGV[2]) then table.insert(found, list) end
		end
		return found`
	reply := valkey.Do("EVAL", traces, "0", user.String(), string(user[:]))
	if left, err := reply.AsStrSlice(); err != nil || len(left) > 0 {
		t.Errorf("%v are left, %v", left, err)
	}
}

func TestTheDoctorShowsALossThatWaitsForItsRestore(t *testing.T) {
	t.Parallel()
	logs := ownLogs(t)
	r := start(t, logs.Settings())
	r.quiet()
	r.stop(r.ExposureWorker)
	logs.Do("FLUSHALL")
	if out, err := servers.Command(t, r.Settings, "capline", "doctor").CombinedOutput(); err == nil || !strings.Contains(string(out), "has lost data") {
		t.Errorf("it says %s: %v", out, err)
	}
}
