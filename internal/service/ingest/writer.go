package ingest

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"example.com/capline/internal/kafka"
	"example.com/capline/pkg/event"
	"example.com/capline/pkg/stream"
)

const (
	// ackTimeout leaves time to answer within the 2 s that senders are promised.
	ackTimeout = 1900 * time.Millisecond
	// A request to Kafka costs as much as many pixels, so under load they wait
	// this long to share one. A pixel that is alone is sent at once.
	linger = 5 * time.Millisecond
	// busyPixels waiting at once are load.
	busyPixels = 4
	// The buffer holds one record for each connection, and those that timed out
	// but are not yet given up.
	maxBufferedRecords = 1 << 15
	maxBufferedBytes   = 16 << 20
)

// writer publishes one exposure for each request, which waits at most ackTimeout.
type writer struct {
	client *kgo.Client
	topic  string
	idle   sync.Pool // of *delivery
	// ended is a context that is done, with which Flush starts sending and does not wait.
	ended context.Context

	waiting atomic.Int32
	// busy says that busyPixels have waited at once, since a pixel last found no other waiting.
	busy atomic.Bool
}

// delivery is all that one write needs. It is used again, so that a write allocates nothing.
type delivery struct {
	record   kgo.Record
	buffer   []byte
	deadline *time.Timer
	outcome  chan error
	promise  func(*kgo.Record, error)
}

func newWriter(cluster *kafka.Cluster) (*writer, error) {
	client, err := cluster.Client(kafka.Ingest,
		kgo.ProducerLinger(linger),
		kgo.MaxBufferedRecords(maxBufferedRecords), kgo.MaxBufferedBytes(maxBufferedBytes),
		// A pixel that got a 503 is the sender's to retry. Were it kept and sent
		// after the outage, a retry without an id would count twice.
		kgo.RecordDeliveryTimeout(ackTimeout), kgo.AllowIdempotentProduceCancellation())
	if err != nil {
		return nil, err
	}
	ended, end := context.WithCancel(context.Background())
	end()
	w := &writer{client: client, topic: cluster.Name(stream.Exposures), ended: ended}
	w.idle.New = func() any {
		d := &delivery{deadline: time.NewTimer(ackTimeout), outcome: make(chan error, 1)}
		d.promise = func(_ *kgo.Record, err error) { d.outcome <- err }
		return d
	}
	return w, nil
}

func (w *writer) close() { w.client.Close() }

// write returns nil once Kafka has acknowledged the exposure. After an error it may still land.
func (w *writer) write(e *event.Exposure, now time.Time) error {
	d := w.idle.Get().(*delivery)
	d.buffer = e.AppendKey(d.buffer[:0])
	keySize := len(d.buffer)
	d.buffer = e.Append(d.buffer)
	d.record = kgo.Record{Topic: w.topic, Key: d.buffer[:keySize], Value: d.buffer[keySize:], Timestamp: now}

	flushNow := w.addWaiting()
	defer w.waiting.Add(-1)
	// Not the request's context: one that ends fails all of its partition's records.
	w.client.TryProduce(context.Background(), &d.record, d.promise)
	if flushNow {
		_ = w.client.Flush(w.ended)
	}

	d.deadline.Reset(ackTimeout - time.Since(now))
	select {
	case err := <-d.outcome:
		d.deadline.Stop()
		if err == nil { // Otherwise the client may still be reading the record.
			w.idle.Put(d)
		}
		return err
	case <-d.deadline.C:
		return context.DeadlineExceeded
	}
}

// addWaiting counts one more waiting pixel, and reports whether to flush now, because few others are in flight.
func (w *writer) addWaiting() (flushNow bool) {
	switch waiting := w.waiting.Add(1); waiting {
	case 1:
		return !w.busy.Swap(false)
	case busyPixels:
		w.busy.Store(true)
	}
	return !w.busy.Load()
}
