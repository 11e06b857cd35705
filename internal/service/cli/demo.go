package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"example.com/capline/internal/service/dev"
	"example.com/capline/internal/support/trustedmatch"
	"example.com/capline/pkg/catalog"
)

// demoCommand takes no settings, so that it can never touch a real deployment.
type demoCommand struct{}

// demoStep is one visit: a match and, if the user is eligible, an impression.
type demoStep struct {
	Package  catalog.Ref `json:"package"`
	User     []string    `json:"identities"`
	Eligible bool        `json:"eligible"`
}

type scenario struct {
	Title string     `json:"title"`
	Steps []demoStep `json:"steps"`
}

// scenarios are those of AdCP's impression tracker reference, on the example catalog.
func scenarios() []scenario {
	both, rampID, id5, other := []string{"rampid:abc", "id5:def"}, []string{"rampid:abc"}, []string{"id5:def"}, []string{"rampid:xyz"}
	times := func(n int, step demoStep) []demoStep { return slices.Repeat([]demoStep{step}, n) }
	return []scenario{
		{
			"Scenario A: campaign:42 allows 5 a day. One user has two identities, and one impression lacks the second.",
			slices.Concat(times(3, demoStep{dev.Package42, both, true}), []demoStep{
				{dev.Package42, rampID, true}, {dev.Package42, both, true},
				{dev.Package42, both, false}, {dev.Package42, rampID, false}, {dev.Package42, id5, false},
				{dev.Package42, other, true},
			}),
		},
		{
			"Scenario B: advertiser:13 allows 10 a day across two sellers. All ten are served by the first.",
			append(times(10, demoStep{dev.PackageA, rampID, true}), demoStep{dev.PackageA, rampID, false}, demoStep{dev.PackageB, rampID, false}),
		},
	}
}

func (demoCommand) Run(ctx context.Context, term *Terminal) error {
	folder, err := os.MkdirTemp("", "capline-demo")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	stack, err := dev.Start(ctx, dev.Options{Folder: dev.Folder(folder), Log: term.Log})
	if err != nil {
		return err
	}
	return errors.Join(walkScenarios(ctx, term, stack), stack.Close())
}

func walkScenarios(ctx context.Context, term *Terminal, stack *dev.Stack) error {
	if err := stack.AddExample(ctx); err != nil {
		return err
	}
	if err := awaitNewDay(ctx, term); err != nil {
		return err
	}
	narrate := term.Printf
	if term.JSON {
		narrate = func(string, ...any) {}
	}
	narrate("Identity Match is at %s, and the pixel at %s.\n", stack.Settings[dev.MatchURL], stack.Settings[dev.PixelURL])
	all, served := scenarios(), 0
	for _, s := range all {
		narrate("\n%s\n", s.Title)
		for _, step := range s.Steps {
			id := fmt.Sprintf("imp-%03d", served+1)
			eligible, err := visit(ctx, stack, step, id)
			if err != nil {
				return err
			}
			outcome := "capped"
			if eligible {
				outcome, served = "eligible, pixel "+id+" accepted", served+1
			}
			narrate("  %-19s %-7s at %s  %s\n", strings.Join(step.User, " "), step.Package.ID, step.Package.Seller, outcome)
			if eligible != step.Eligible {
				return errors.New("that is not what the scenario says")
			}
		}
	}
	return show(term, all, func() { term.Printf("\nBoth scenarios hold. `capline dev` keeps such a stack running.\n") })
}

// awaitNewDay keeps a daily cap from lifting in the middle of the demo.
func awaitNewDay(ctx context.Context, term *Terminal) error {
	const day = 24 * time.Hour
	left := time.Until(time.Now().Truncate(day).Add(day))
	if left > time.Minute {
		return nil
	}
	term.Remarkf("Daily caps lift at midnight UTC, so the demo starts after it, in %.0f s.", left.Seconds())
	select {
	case <-time.After(left):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// visit serves one impression if the user is eligible, and waits until it is counted.
func visit(ctx context.Context, stack *dev.Stack, step demoStep, impressionID string) (eligible bool, err error) {
	var user []trustedmatch.Identity
	for _, text := range step.User {
		kind, token, _ := strings.Cut(text, ":")
		user = append(user, trustedmatch.Identity{Type: kind, Token: token})
	}
	client := stack.Visitor()
	answer, err := client.Match(ctx, step.Package.Seller, user, step.Package.ID)
	if err != nil || !slices.Contains(answer.Eligible, step.Package.ID) {
		return false, err
	}
	if err := client.Fire(ctx, step.Package, impressionID, answer.Chunks); err != nil {
		return false, err
	}
	return true, stack.AwaitCaughtUp(ctx)
}
