package kafka_test

import (
	"context"
	"testing"

	"example.com/capline/internal/kafka"
	"example.com/capline/internal/testing/testkit"
	"example.com/capline/pkg/stream"
)

func TestBeingStoppedWhileStartingIsNoFailure(t *testing.T) {
	t.Parallel()
	stopped, stop := context.WithCancel(t.Context())
	stop()
	consumer := testkit.Start(t).Kafka.Consumer(kafka.ConsumerConfig{Topic: stream.DeadLetters, Program: "brief"})
	testkit.Check(t, consumer.Run(stopped))
}
