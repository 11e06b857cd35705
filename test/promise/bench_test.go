//go:build integration

package promise

import (
	"crypto/rand"
	"fmt"
	"slices"
	"testing"
	"time"

	"example.com/capline/internal/testing/must"
	"example.com/capline/internal/testing/servers"
	"example.com/capline/internal/testing/testkit"
	"example.com/capline/pkg/event"
	"example.com/capline/pkg/identity"
	"example.com/capline/pkg/policy"
)

// BenchmarkAnswer times requests over HTTP, one at a time, for ten packages on one label. Each
// person has two identities and 200 impressions of it, and asks with one, so the other's log is read too.
func BenchmarkAnswer(b *testing.B) {
	const people, impressions = 500, 200
	r := start(b, servers.Valkey(b))
	plain := policy.Policy{Max: policy.MaxImpressions, Window: policy.Window{Interval: 7, Unit: policy.Days}}
	individuals := plain
	individuals.Per = policy.Individuals
	for _, k := range []struct {
		name   string
		policy policy.Policy
	}{{"plain", plain}, {"individuals", individuals}, {"individuals_and_strict", withBoth(plain)}} {
		c := r.campaign(b, k.policy, 1, 10)
		everyone := make([]person, people)
		var events []event.Exposure
		for i := range everyone {
			everyone[i] = newPerson()
			events = append(events, c.history(everyone[i], impressions)...)
		}
		testkit.Produce(b, r.backends, events...)
		c.awaitCounted()
		b.Run(k.name, func(b *testing.B) {
			var took []time.Duration
			for b.Loop() {
				began := time.Now()
				answer, err := r.matchers[0].Match(b.Context(), c.sellers[0], everyone[len(took)%people][:1])
				if took = append(took, time.Since(began)); len(answer.Eligible) != 10 {
					b.Fatalf("the answer has %v, and the error is %v", answer.Eligible, err)
				}
			}
			slices.Sort(took)
			for _, percentile := range []int{50, 99} {
				b.ReportMetric(took[len(took)*percentile/100].Seconds()*1000, fmt.Sprintf("p%d-ms", percentile))
			}
		})
	}
}

// history returns a person's impressions, one every half hour until now.
func (c *campaign) history(who person, impressions int) (events []event.Exposure) {
	var keys []identity.Key
	for _, id := range who {
		keys = append(keys, identity.NewResolver().Keys(must.Get(identity.ParseToken(id.Type+":"+id.Token)))...)
	}
	for n := range impressions {
		var nonce [8]byte
		rand.Read(nonce[:])
		at := time.Now().Add(time.Duration(n-impressions) * 30 * time.Minute)
		events = append(events, event.Exposure{ID: rand.Text(), At: at.UnixMilli(), Package: c.first(), Identities: keys, Nonce: event.NewNonce(nonce)})
	}
	return events
}
