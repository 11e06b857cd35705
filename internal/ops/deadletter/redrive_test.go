package deadletter_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"example.com/capline/internal/kafka"
	"example.com/capline/internal/ops/deadletter"
	"example.com/capline/internal/testing/must"
	"example.com/capline/pkg/event"
	"example.com/capline/pkg/stream"
)

type sent = map[stream.Topic]int

var (
	all  deadletter.Filter
	once deadletter.RedriveOptions
)

func (s *site) wantRedrive(f deadletter.Filter, options deadletter.RedriveOptions, want deadletter.Outcome) {
	s.t.Helper()
	if got := s.redrive(f, options); got != fmt.Sprintf("%+v", want) {
		s.t.Fatalf("the redrive gave %s, want %+v", got, want)
	}
}

func TestARecordWithSeveralLettersCountsOnce(t *testing.T) {
	s := start(t)
	s.publish(stream.DeadLetters,
		letter("capline.pixels", 1, "malformed", nil),
		letter("capline.exposures", 5, "malformed", nil), letter("capline.exposures", 1, "malformed", nil), letter("capline.exposures", 5, "malformed", nil))
	want := deadletter.Group{Reason: "malformed", Topic: "exposures", Waiting: 2, Oldest: produced.Add(time.Millisecond), Newest: produced.Add(5 * time.Millisecond), Example: "the cause"}
	if groups := must.Get(s.scan().Groups(all)); len(groups) != 2 || groups[0] != want || groups[1].Waiting != 1 {
		t.Errorf("the groups are %+v", groups)
	}
	s.wantRedrive(all, once, deadletter.Outcome{Sent: sent{"exposures": 2, "pixels": 1}})

	// A consumer that goes over its last minutes again writes the same letter.
	s.publish(stream.DeadLetters, letter("capline.pixels", 1, "malformed", nil))
	s.wantRedrive(all, once, deadletter.Outcome{AlreadyRedriven: 3})
}

func TestARecordThatFailsAgainWaitsUntilItIsAskedFor(t *testing.T) {
	s := start(t)
	s.consume()
	s.publish(stream.Pixels, &kgo.Record{Key: []byte("unknown_kid"), Value: []byte("a pixel"), Headers: headers("trace", "7", deadletter.HeaderReceipt, "true")})
	s.awaitGroups("unknown_kid pixels 1/0/0")

	s.wantRedrive(all, deadletter.RedriveOptions{DryRun: true}, deadletter.Outcome{Sent: sent{"pixels": 1}})
	s.wantRedrive(all, once, deadletter.Outcome{Sent: sent{"pixels": 1}})
	s.awaitGroups("unknown_kid pixels 0/1/0")
	s.wantRedrive(all, once, deadletter.Outcome{FailedAgain: 1})

	s.mended.Store(true)
	again := deadletter.RedriveOptions{Again: true}
	s.wantRedrive(all, again, deadletter.Outcome{Sent: sent{"pixels": 1}})
	s.awaitGroups("unknown_kid pixels 0/0/1")
	s.wantRedrive(all, again, deadletter.Outcome{AlreadyRedriven: 1})

	records := s.records(stream.Pixels)
	if len(records) != 3 {
		t.Fatalf("the topic has %d records, want the first and two copies", len(records))
	}
	first, last := records[0], records[2]
	trace, _ := kafka.Header(last, "trace")
	redrives, _ := kafka.Header(last, kafka.HeaderRedrives)
	_, hasReason := kafka.Header(last, kafka.HeaderReason)
	if string(last.Key) != "unknown_kid" || string(last.Value) != "a pixel" || trace != "7" || redrives != "2" || hasReason || kafka.OriginOf(last) != kafka.OriginOf(first) {
		t.Errorf("the last copy is %+v", last)
	}
}

func TestARecordCannotClaimToComeFromAnotherTopic(t *testing.T) {
	s := start(t)
	s.consume()
	claim := letter("capline.cap-fires", 1, "any", []byte("a cap"))
	claim.Key = []byte("malformed")
	s.publish(stream.Pixels, claim)
	s.awaitGroups("malformed pixels 1/0/0")
	s.wantRedrive(all, once, deadletter.Outcome{Sent: sent{"pixels": 1}})
}

func TestAFilterLimitsARedrive(t *testing.T) {
	s := start(t)
	s.publish(stream.DeadLetters, letter("capline.pixels", 1, "a", nil), letter("capline.pixels", 2, "b", nil),
		letter("capline.exposures", 3, "a", nil), letter("capline.exposures", 4, "b", nil), letter("capline.cap-fires", 5, "c", nil))
	s.wantRedrive(deadletter.Filter{Reasons: []event.Reason{"a"}, Topics: []stream.Topic{"capline.pixels"}}, once, deadletter.Outcome{Sent: sent{"pixels": 1}})
	s.wantRedrive(deadletter.Filter{IDs: []string{"exposures/3/4"}}, once, deadletter.Outcome{Sent: sent{"exposures": 1}})
	s.wantRedrive(deadletter.Filter{Topics: []stream.Topic{"pixels", "cap-fires"}}, once, deadletter.Outcome{Sent: sent{"pixels": 1, "cap-fires": 1}, AlreadyRedriven: 1})

	for want, f := range map[string]deadletter.Filter{`the id "pixels/3/9"`: {IDs: []string{"pixels/3/9"}}, `--topic: "pixel"`: {Topics: []stream.Topic{"pixel"}}} {
		if _, err := s.scan().Redrive(t.Context(), f, once); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestARedriveLeavesWhatMustNotOrCannotGoBack(t *testing.T) {
	s := start(t)
	s.publish(stream.DeadLetters,
		letter("capline.policy-changes", 1, "malformed", nil), letter("other.exposures", 2, "malformed", nil), letter("exposures", 2, "malformed", nil),
		&kgo.Record{Value: []byte("from another program")},
		letter("capline.exposures", 3, "too_large", nil, kafka.HeaderOmitted, "true"),
		letter("capline.exposures", 4, "too_large", make([]byte, event.MaxSize+1)))
	s.wantRedrive(all, once, deadletter.Outcome{OtherTopic: 4, TooLarge: 2})
	if n := len(s.records(stream.PolicyChanges)) + len(s.records(stream.Exposures)); n > 0 || len(s.records(stream.DeadLetters)) != 6 {
		t.Errorf("%d records were sent, or a receipt was written", n)
	}
}

func TestARedriveThatFailsLosesNothing(t *testing.T) {
	s := start(t)
	const count = 2500 // three receipts
	letters := make([]*kgo.Record, count)
	for i := range letters {
		letters[i] = letter("capline.exposures", i, "in_future", []byte("an event"))
	}
	s.publish(stream.DeadLetters, letters...)
	limit := func(bytes string) {
		must.Get(s.kafka.Admin().AlterTopicConfigs(t.Context(), []kadm.AlterConfig{{Name: "max.message.bytes", Value: &bytes}}, "capline.exposures"))
	}
	limit("1")
	if _, err := s.scan().Redrive(t.Context(), all, once); err == nil {
		t.Fatal("the topic takes nothing, and the redrive succeeded")
	}
	s.awaitGroups("in_future exposures 2500/0/0")
	limit("1000000")
	s.wantRedrive(all, once, deadletter.Outcome{Sent: sent{"exposures": count}})
	s.awaitGroups("in_future exposures 0/0/2500")
	if n := len(s.records(stream.Exposures)); n != count {
		t.Errorf("the topic has %d records", n)
	}
}
