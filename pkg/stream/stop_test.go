package stream_test

import (
	"context"
	"testing"

	"example.com/capline/internal/testing/testkit"
	"example.com/capline/pkg/stream"
)

func TestBeingStoppedWhileStartingIsNoFailure(t *testing.T) {
	t.Parallel()
	stopped, stop := context.WithCancel(t.Context())
	stop()
	consumer := testkit.Start(t).Kafka.Consumer(stream.ConsumerConfig{Topic: stream.DeadLetters, Program: "brief"})
	testkit.Check(t, consumer.Run(stopped))
}
