package kafka_test

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"

	"example.com/capline/internal/kafka"
	"example.com/capline/internal/testing/servers"
)

// lineage is a store's, or empty while the store does not answer.
type lineage struct{ atomic.Pointer[string] }

func lineageOf(name string) *lineage {
	l := &lineage{}
	l.Store(&name)
	return l
}

func (l *lineage) config() kafka.ConsumerConfig {
	return kafka.ConsumerConfig{Lineage: func(context.Context) (string, error) {
		if name := *l.Load(); name != "" {
			return name, nil
		}
		return "", errors.New("the store is away")
	}}
}

func TestFailoverHasRecordsHandledOnceMoreOnAQuietTopic(t *testing.T) {
	k := startKafka(t)
	k.produce(topic, 0, "a")
	k.produce(topic, 1, "b")
	store := lineageOf("first")
	m := k.join(store.config())
	m.await(counts{"a": 1, "b": 1})
	store.Store(new("second"))
	m.await(counts{"a": 2, "b": 2})
	m.stop()

	k.produce(topic, 0, "c")
	k.join(store.config()).await(counts{"c": 1})
}

func TestNextOwnerNoticesAFailoverThatNobodyWatched(t *testing.T) {
	t.Parallel()
	// The first owner may never have learned the lineage that it wrote under.
	for _, before := range []string{"first", ""} {
		t.Run("from "+before, func(t *testing.T) {
			k := startKafka(t)
			k.produce(topic, 0, "a")
			first := k.join(lineageOf(before).config())
			first.await(counts{"a": 1})
			first.stop()
			k.join(lineageOf("second").config()).await(counts{"a": 1})
		})
	}
}

func TestRewindThatWasCutOffIsFinishedByTheNextOwner(t *testing.T) {
	k := startKafka(t)
	k.produce(topic, 0, "a")
	first := k.join(lineageOf("first").config())
	first.await(counts{"a": 1})
	first.stop()

	var store outage
	config := lineageOf("second").config()
	config.Handle, config.Resumable = store.handle, true
	second := k.join(config)
	store.awaitFailures(t, 1)
	second.stop()
	k.join(lineageOf("second").config()).await(counts{"a": 1})
}

func TestRewindGoesNoFurtherBackThanAnOffsetThatAnOperatorSet(t *testing.T) {
	k := startKafka(t)
	k.produce(topic, 0, "skipped", "a")
	var offsets kadm.Offsets
	offsets.AddOffset(k.Name(topic), 0, 1, -1)
	check(t, k.Admin().CommitAllOffsets(t.Context(), k.Group(program), offsets))
	store := lineageOf("first")
	m := k.join(store.config())
	m.await(counts{"a": 1})
	store.Store(new("second"))
	m.await(counts{"a": 2})
}

func TestStoreIsNotRestoredUntilTheRewindIsHandled(t *testing.T) {
	k := startKafka(t)
	store := lineageOf("first")
	restored := func() error { return k.CheckRestored(t.Context(), topic, program, store.config().Lineage) }
	check(t, restored())
	k.produce(topic, 0, "a")
	first := k.join(store.config())
	first.await(counts{"a": 1})
	first.stop()
	// A backlog alone is no loss.
	k.produce(topic, 0, "b")
	check(t, restored())

	store.Store(new("second"))
	if restored() == nil {
		t.Error("it is restored before a consumer has noticed")
	}
	var away outage
	config := store.config()
	config.Handle = away.handle
	k.join(config)
	servers.Await(t, "the rewind to be committed", func() error {
		if committed := k.committed(); committed[0] > 0 {
			return fmt.Errorf("the offsets are %v", committed)
		}
		return nil
	})
	if restored() == nil {
		t.Error("it is restored before the records are handled")
	}
	away.over.Store(true)
	servers.Await(t, "the store to be restored", restored)
}
