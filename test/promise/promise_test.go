//go:build integration

package promise

import (
	"slices"
	"sync"
	"testing"

	"example.com/capline/internal/testing/servers"
	"example.com/capline/pkg/policy"
)

// Each case ends with a visit after all is counted, so a plain policy has every chance to stop it.
var cases = []struct {
	name                  string
	policy                policy.Policy
	sellers, packagesEach int
	play                  func(c *campaign, who person)
	plain, both           int64
}{
	{"four-slot TV breaks", fiveAtMost, 1, 4, func(c *campaign, who person) {
		for range 3 {
			c.visit(who, 4)
		}
	}, 8, 5},
	{"one seller with ten packages", fiveAtMost, 1, 10, func(c *campaign, who person) {
		c.visit(who, 10)
		c.visit(who, 10)
	}, 10, 5},
	{"three sellers within one serve window", fiveAtMost, 3, 10, func(c *campaign, who person) {
		var answers []func(int)
		for _, at := range c.sellers {
			answers = append(answers, c.ask(at, who))
		}
		serveAll(c, who, answers)
	}, 30, 5},
	{"a 30-minute cooldown in one break", policy.Policy{Suppress: policy.Window{Interval: 30, Unit: policy.Minutes}}, 1, 4, func(c *campaign, who person) {
		c.visit(who, 4)
		c.visit(who, 4)
	}, 4, 1},
	{"two identities together once and then apart", fiveAtMost, 1, 1, func(c *campaign, who person) {
		c.visit(who, 1)
		for i := range 10 {
			c.visit(who[i%2:][:1], 1)
		}
	}, 9, 5},
}

func serveAll(c *campaign, who person, answers []func(slots int)) {
	for _, serve := range answers {
		serve(10)
	}
	c.awaitCounted()
	c.visit(who, 10)
}

func TestAPersonGetsNoMoreThanTheMaximumWithBothFieldsSet(t *testing.T) {
	r := start(t, servers.StartValkeyCluster(t, servers.ValkeyOptions{}).Settings())
	r.matchers = append(r.matchers, r.visitor(servers.StartProgram(t, r.Settings, "identity-match")))

	// The cases spend their time waiting, so they all run at once.
	var running sync.WaitGroup
	defer running.Wait()
	for _, k := range cases {
		for p, want := range map[policy.Policy]int64{k.policy: k.plain, withBoth(k.policy): k.both} {
			running.Go(func() {
				t.Run(k.name+"/"+p.Describe(), func(t *testing.T) {
					c := r.campaign(t, p, k.sellers, k.packagesEach)
					k.play(c, newPerson())
					if t.Logf("measured: %d served", c.served.Load()); c.served.Load() != want {
						t.Errorf("want %d", want)
					}
				})
			})
		}
	}
	t.Run("answers that race", func(t *testing.T) {
		c := r.campaign(t, withBoth(fiveAtMost), 3, 4)
		for range 10 {
			c.served.Store(0)
			who := newPerson()
			c.ask(c.sellers[0], who)(4) // This links the identities, and leaves one.
			c.awaitCounted()
			race(c, []person{who, who[:1], who[1:]})
			race(c, []person{who})
			if got := c.served.Load(); got != 5 {
				t.Errorf("a person whose identities race got %d", got)
			}
			c.served.Store(0)
			if race(c, []person{newPerson()}); c.served.Load() != 5 {
				t.Errorf("a new person got %d", c.served.Load())
			}
		}
	})
}

// race has twelve requests under way at once, and serves all that they are offered.
// Answers that all give way to each other leave their share to the visits that follow.
func race(c *campaign, spellings []person) {
	answers := make([]func(int), 12)
	var asking sync.WaitGroup
	for i := range answers {
		asking.Go(func() { answers[i] = c.ask(c.sellers[i%len(c.sellers)], spellings[i%len(spellings)]) })
	}
	asking.Wait()
	for range 2 {
		answers = slices.Insert(answers, len(answers), c.ask(c.sellers[0], spellings[0]))
	}
	for _, serve := range answers {
		serve(10)
	}
}
