//go:build integration

package faults

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"example.com/capline/internal/kafka"
	"example.com/capline/pkg/stream"
)

func TestAKeyOfTheWrongTypeAffectsOnlyItsIdentityAndIsNamed(t *testing.T) {
	t.Parallel()
	logs, caps, settings := ownStores(t)
	r := start(t, settings)
	cooled := market(0).ref("c")
	_, keys := identitiesOf("no log", "no caps", "bystander")
	names := []string{"user:exposures:" + keys[0].String(), "fcap:" + keys[1].String()}
	logs.Do("RPUSH", names[0], "another program's")
	caps.Do("RPUSH", names[1], "another program's")
	if !r.load.send("one", cooled, "no log", "bystander") || !r.load.send("two", cooled, "no caps") {
		t.Fatal("a pixel was refused")
	}
	r.flow()
	r.catchUp()
	if capped, err := r.backends.Caps.IsCapped(t.Context(), keys[2], cooled); err != nil || !capped {
		t.Errorf("the identity beside the damaged one is capped: %t, %v", capped, err)
	}
	if eligible, _ := r.eligible("no caps", cooled); eligible {
		t.Error("the identity whose cap state cannot be read is eligible")
	}

	ranges, err := r.backends.Kafka.Ranges(t.Context(), stream.DeadLetters)
	check(t, err)
	var details string
	check(t, r.backends.Kafka.Read(t.Context(), stream.DeadLetters, ranges, func(_ context.Context, batch *kafka.Batch) error {
		for _, letter := range batch.Records {
			detail, _ := kafka.Header(letter, kafka.HeaderDetail)
			details += fmt.Sprintln(detail)
		}
		return nil
	}))
	for _, name := range names {
		if !strings.Contains(details, name) {
			t.Errorf("no dead letter names %s:\n%s", name, details)
		}
	}
}
