//go:build integration

package faults

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/Shopify/toxiproxy/v2"
	"github.com/rs/zerolog"

	"example.com/capline/internal/testing/servers"
)

// link is the network between the programs and one server.
type link struct {
	t     *testing.T
	proxy *toxiproxy.Proxy
}

// The directions, in toxiproxy's words.
const (
	requests = "upstream"
	answers  = "downstream"
)

func startLink(t *testing.T, address, server string) link {
	t.Helper()
	proxy := toxiproxy.NewProxy(toxiproxy.NewServer(toxiproxy.NewMetricsContainer(nil), zerolog.Nop()), server, address, server)
	check(t, proxy.Start())
	t.Cleanup(proxy.Stop)
	return link{t, proxy}
}

func linkTo(t *testing.T, valkey *servers.ValkeyServer) (link, servers.Settings) {
	t.Helper()
	address := servers.FreeAddress(t)
	return startLink(t, address, valkey.Address), servers.Settings{"CAPLINE_VALKEY_URL": "valkey://" + address}
}

func (l link) add(kind, direction, attributes string) {
	l.t.Helper()
	_, err := l.proxy.Toxics.AddToxicJson(strings.NewReader(fmt.Sprintf(`{"type":%q,"stream":%q,"attributes":{%s}}`, kind, direction, attributes)))
	check(l.t, err)
}

// delay holds data back. What is held when the link is mended arrives at once.
func (l link) delay(direction string, d time.Duration) {
	l.t.Helper()
	l.add("latency", direction, fmt.Sprintf(`"latency":%d,"jitter":%d`, d.Milliseconds(), d.Milliseconds()/2))
}

// drop discards data, and tells neither side. Mending the link resets its connections.
func (l link) drop(direction string) {
	l.t.Helper()
	l.add("timeout", direction, `"timeout":0`)
}

func (l link) mend() { l.proxy.Toxics.ResetToxics(l.t.Context()) }

func TestSlowOrCutLinkToValkeyLosesNothing(t *testing.T) {
	t.Parallel()
	link, settings := linkTo(t, ownLogs(t))
	r := start(t, settings)

	link.delay(answers, 200*time.Millisecond)
	r.change()
	r.flow()
	r.recovers("a change, on a link of 200 ms", func() {})
	link.mend()

	// Each connection breaks in the middle of an answer, after writes that the sender cannot know of.
	link.add("limit_data", answers, `"bytes":3000`)
	r.change()
	r.awaitRetries(r.ExposureWorker)
	r.recovers("connections stopped breaking", link.mend)

	link.drop(answers)
	r.change()
	r.awaitStalled(r.ExposureWorker, 3)
	r.recovers("a silent link was mended", link.mend)
	r.verify()
}

func TestSlowOrCutLinkToKafkaLosesNothing(t *testing.T) {
	t.Parallel()
	address := servers.FreeAddress(t)
	kafka := servers.StartKafka(t, servers.KafkaOptions{Advertised: address})
	link := startLink(t, address, kafka.Plain)
	r := startOn(t, servers.Merge(kafka.Settings(t), servers.Settings{"CAPLINE_KAFKA_BROKERS": address}), ownLogs(t).Settings())

	link.delay(answers, 200*time.Millisecond)
	r.change()
	r.flow()
	r.recovers("a change, on a link of 200 ms", func() {})
	link.mend()

	// Kafka stores what ingest then gives up on. The next records must not be taken for repeats of those.
	r.change()
	link.drop(answers)
	r.awaitRefusals(maxWaiting)
	r.recovers("lost answers", link.mend)

	// For longer than a session, so that every member is thrown out of its group.
	r.change()
	link.drop(requests)
	r.awaitRefusals(6 * maxWaiting)
	r.recovers("a silent link was mended", link.mend)
	r.checkRefusalsWerePrompt()
	r.verify()
}

// pausePastSession freezes an instance while its write is on the way. The write
// lands after another instance has taken over and the policies have changed,
// and then the sleeper wakes.
func (r *rig) pausePastSession(role role, original *servers.Program, valkey *servers.ValkeyServer) {
	r.t.Helper()
	link, settings := linkTo(r.t, valkey)
	sleeper := r.another(role.program, settings)
	r.awaitMembers(role, 2)
	r.catchUp()
	link.delay(requests, time.Hour)
	r.awaitStalled(sleeper, 1)
	sleeper.Freeze()

	for m := range market(markets) {
		r.changeMarket(m)
	}
	r.awaitMembers(role, 1)
	r.catchUp()
	link.mend()
	r.flow()
	// The sleeper must not get the chance to mend what its write has done.
	r.load.stop()
	r.awaitCaughtUp()

	r.load.start()
	r.recovers("it woke", func() {
		sleeper.Thaw()
		r.awaitMembers(role, 2)
	})
	// Alone, it has to write where the other has since.
	r.recovers("it took over again", func() { r.stop(original) })
}

func TestWorkerThatWakesAfterItsSessionDoesNoHarm(t *testing.T) {
	t.Parallel()
	valkey := ownLogs(t)
	r := start(t, valkey.Settings())
	r.pausePastSession(worker, r.ExposureWorker, valkey)
	r.verify()
}

func TestCapWriterThatWakesAfterItsSessionDoesNoHarm(t *testing.T) {
	t.Parallel()
	skipOnKvrocks(t, "it is about cap state by package, which stays in Valkey")
	valkey := ownValkey(t)
	r := start(t, valkey.Settings())
	r.pausePastSession(writer, r.CapfireWorker, valkey)
	r.verify()
}
