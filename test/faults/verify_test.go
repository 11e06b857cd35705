//go:build integration

package faults

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"time"

	"example.com/capline/internal/engine/logformat"
	"example.com/capline/internal/kafka"
	"example.com/capline/internal/support/trustedmatch"
	"example.com/capline/internal/testing/oracle"
	"example.com/capline/internal/testing/servers"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/event"
	"example.com/capline/pkg/identity"
	"example.com/capline/pkg/stream"
)

// seen is what has been read of the exposures topic.
type seen struct {
	events []event.Exposure
	// next is each partition's first offset that has not.
	next map[int32]int64
	// ignore, if set, leaves events out.
	ignore func(*event.Exposure) bool
	// background is events that belong in the logs, and decide no cap.
	background []event.Exposure
}

// verify stops the load, and waits until everything agrees with the rule.
func (r *rig) verify() {
	r.t.Helper()
	r.load.stop()
	r.awaitCaughtUp()
	r.await("identity-match to hold a capped user back", func(context.Context) error { return r.askForCappedUser() })

	// Only a sweep reads the index, so only a change shows whether that is whole.
	for m := range market(markets) {
		r.changeMarket(m)
	}
	r.awaitCaughtUp()

	if letters := r.length(stream.DeadLetters); letters > 0 {
		r.t.Errorf("%d good records became dead letters", letters)
	}
	answers := r.load.tally()
	r.measured("%d pixels acknowledged and none lost; %d requests refused, %d unanswered", answers.acknowledged, len(answers.refusals), answers.unanswered)
}

func (r *rig) awaitCaughtUp() {
	r.t.Helper()
	r.await("the stores to be whole", r.backends.Deployment.CheckWhole)
	r.catchUp()
	r.await("the topic, the logs and cap state to agree with the rule", r.compare)
}

// compare returns the first difference from the rule. The load must have stopped.
func (r *rig) compare(ctx context.Context) error {
	if err := r.readTopic(ctx); err != nil {
		return err
	}
	if err := r.compareTopic(); err != nil {
		return err
	}
	snapshot, err := r.backends.Catalog.Sync(ctx)
	if err != nil {
		return err
	}
	changes, err := r.backends.Catalog.History(ctx, 0, snapshot.Revision())
	if err != nil {
		return err
	}
	// A pixel that was not acknowledged may have landed or not: the topic says which.
	world := oracle.World{Changes: changes, Events: r.seen.events}
	if err := r.compareLogs(ctx, snapshot, oracle.World{Changes: changes, Events: slices.Concat(r.seen.background, world.Events)}.Impressions()); err != nil {
		return err
	}
	stored, err := oracle.Stored(ctx, r.backends.Caps)
	if err != nil {
		return err
	}
	now := time.Now()
	wanted := world.CapState(now)
	if len(wanted) == 0 {
		return errors.New("the rule caps nobody, so the comparison would prove nothing")
	}
	return wanted.Compare(stored, now)
}

func (r *rig) readTopic(ctx context.Context) error {
	ranges, err := r.backends.Kafka.Ranges(ctx, stream.Exposures)
	if err != nil {
		return err
	}
	if r.seen.next == nil {
		r.seen.next = map[int32]int64{}
	}
	for partition, whole := range ranges {
		ranges[partition] = kafka.Range{Start: r.seen.next[partition], End: whole.End}
	}
	var decoder event.Decoder
	return r.backends.Kafka.Read(ctx, stream.Exposures, ranges, func(_ context.Context, batch *kafka.Batch) error {
		for _, record := range batch.Records {
			e, err := decoder.Exposure(record.Value, kafka.FormatOf(record))
			if err != nil {
				return err
			}
			if r.seen.ignore == nil || !r.seen.ignore(&e) {
				r.seen.events = append(r.seen.events, e)
			}
			r.seen.next[record.Partition] = record.Offset + 1
		}
		return nil
	})
}

// compareTopic checks that the topic has each acknowledged pixel, and nothing but pixels as they were sent.
func (r *rig) compareTopic() error {
	landed := map[string]bool{}
	for _, e := range r.seen.events {
		sent := r.load.sent[e.ID]
		if sent == nil || sent.Package != e.Package || !slices.Equal(sent.Identities, e.Identities) {
			return fmt.Errorf("the topic has an event that was never sent: %+v", e)
		}
		landed[e.ID] = true
	}
	for id, sent := range r.load.sent {
		if sent.acknowledged && !landed[id] {
			return fmt.Errorf("%s was acknowledged, but is not on the topic", id)
		}
	}
	return nil
}

// compareLogs checks that each identity's log counts each of its impressions once, at its time, and no others.
func (r *rig) compareLogs(ctx context.Context, snapshot *catalog.Snapshot, impressions []*oracle.Impression) error {
	type counted struct {
		id logformat.ImpressionID
		at int64
	}
	// Each impression adds one, and each mention in a log takes one away.
	missing := map[identity.Key]map[counted]int{}
	for _, i := range impressions {
		for _, key := range i.Identities {
			if missing[key] == nil {
				missing[key] = map[counted]int{}
			}
			missing[key][counted{logformat.ImpressionOf(&i.Exposure).ID, i.At}]++
		}
	}
	history, err := r.backends.Logs.Read(ctx, snapshot, slices.Collect(maps.Keys(missing)))
	if err != nil {
		return err
	}
	for key, balance := range missing {
		for i := range history.Impressions(key) {
			balance[counted{i.ID, i.At}]--
		}
		for i, n := range balance {
			if n != 0 {
				return fmt.Errorf("the log of %s miscounts its impression at %d by %+d", key, i.at, -n)
			}
		}
	}
	return nil
}

// askForCappedUser returns nil when identity-match finds a user not eligible
// for a package whose cooldown they are in.
func (r *rig) askForCappedUser() error {
	for _, sent := range r.load.sent {
		if sent.acknowledged && sent.Package == market(0).ref("c") {
			eligible, err := r.eligible(sent.users[0], sent.Package)
			if err == nil && eligible {
				err = errors.New("the user is eligible")
			}
			return err
		}
	}
	return errors.New("no pixel began a cooldown")
}

func (r *rig) eligible(user string, ref catalog.Ref) (bool, error) {
	var response trustedmatch.Response
	api := servers.API{Client: r.client, URL: r.IdentityMatch.URL, Token: r.Settings["CAPLINE_MATCH_TOKEN"]}
	err := api.Call(http.MethodPost, "/identity", trustedmatch.Request{
		Type: trustedmatch.RequestType, RequestID: "r", Seller: string(ref.Seller), PackageIDs: []catalog.PackageID{ref.ID},
		Identities: []trustedmatch.Identity{{Type: "rampid", Token: user}},
	}, &response)
	return len(response.Eligible) > 0, err
}
