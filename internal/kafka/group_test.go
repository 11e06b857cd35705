package kafka_test

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"example.com/capline/internal/kafka"
	"example.com/capline/internal/testing/servers"
)

// share returns when each of two members has handled a record, and says how many it produced.
func (k *broker) share(a, b *member) (produced int) {
	k.t.Helper()
	servers.Await(k.t, "the members to share the topic", func() error {
		for partition := range int32(2) {
			k.produce(topic, partition, fmt.Sprint(produced))
			produced++
		}
		ofA, _ := a.state()
		if ofB, _ := b.state(); len(ofA) == 0 || len(ofB) == 0 {
			return errors.New("one has handled nothing")
		}
		return nil
	})
	k.awaitHandled()
	return produced
}

func TestRebalanceNeitherLosesNorRepeatsARecord(t *testing.T) {
	k := startKafka(t)
	first, second := k.join(kafka.ConsumerConfig{}), k.join(kafka.ConsumerConfig{})
	produced := k.share(first, second)
	first.stop()
	k.produce(topic, 0, fmt.Sprint(produced))
	k.produce(topic, 1, fmt.Sprint(produced+1))
	k.awaitHandled()

	ofFirst, _ := first.state()
	ofSecond, _ := second.state()
	for n := range produced + 2 {
		if times := ofFirst[fmt.Sprint(n)] + ofSecond[fmt.Sprint(n)]; times != 1 {
			t.Errorf("record %d was handled %d times", n, times)
		}
	}
}

// A member that was paused can rejoin and be given the same partitions, without
// ever hearing that another has owned them meanwhile. So those that it keeps count too.
func TestEveryPartitionsEpochIsAboveAnyEarlierOwners(t *testing.T) {
	k := startKafka(t)
	stayer, leaver := k.join(kafka.ConsumerConfig{}), k.join(kafka.ConsumerConfig{})
	k.share(stayer, leaver)
	leaver.stop()
	for range 2 { // The first round waits for the rebalance.
		k.produce(topic, 0, "x")
		k.produce(topic, 1, "y")
		k.awaitHandled()
	}
	_, earlier := leaver.state()
	_, later := stayer.state()
	if highest := max(earlier[0], earlier[1]); later[0] <= highest || later[1] <= highest {
		t.Errorf("the epochs are %v, after %v", later, earlier)
	}
}

func TestStalledMemberGivesUpAPartitionAndKeepsTheOther(t *testing.T) {
	k := startKafka(t)
	k.produce(topic, 0, "record")
	k.produce(topic, 1, "record")
	var store outage
	stalled := k.join(kafka.ConsumerConfig{Handle: store.handle})
	store.awaitFailures(t, 1)
	k.join(kafka.ConsumerConfig{}).await(counts{"record": 1})
	store.over.Store(true)
	k.awaitHandled()
	stalled.await(counts{"record": 1})
}

func TestEvictedMemberAbortsItsBatchAndGetsItAgainInALaterEpoch(t *testing.T) {
	k := startKafka(t)
	k.produce(topic, 0, "a")
	begun := make(chan kafka.Epoch, 1)
	attempts := 0
	m := k.join(kafka.ConsumerConfig{Handle: func(ctx context.Context, batch *kafka.Batch) error {
		if attempts++; attempts == 1 {
			begun <- batch.Epochs[0]
			<-ctx.Done()
		}
		return ctx.Err()
	}})
	before := <-begun
	k.fake.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Heartbeat}, Err: kerr.UnknownMemberID})
	m.await(counts{"a": 1})
	if _, after := m.state(); after[0] <= before {
		t.Errorf("epoch %d follows %d", after[0], before)
	}
}

// Such a paused member also commits its old offsets, and the broker takes them.
// On a quiet topic, whoever waits for the group would then wait for ever.
func TestOwnerMendsAnOffsetThatWasSetBack(t *testing.T) {
	k := startKafka(t)
	var commit *kmsg.OffsetCommitRequest
	captured := k.fake.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.OffsetCommit}, Observe: true, When: func(request kmsg.Request) bool {
		if commit == nil {
			commit = new(*request.(*kmsg.OffsetCommitRequest))
		}
		return true
	}})
	k.produce(topic, 0, "a")
	k.join(kafka.ConsumerConfig{})
	check(t, captured.Wait(t.Context(), 1))
	k.produce(topic, 0, "b")
	k.awaitHandled()

	response, err := commit.RequestWith(t.Context(), k.producer)
	check(t, err)
	check(t, kerr.ErrorForCode(response.Topics[0].Partitions[0].ErrorCode))
	k.awaitHandled()
}
