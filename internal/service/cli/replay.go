package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/alecthomas/kong"

	"example.com/capline/internal/ops/replay"
	"example.com/capline/internal/service/backends"
	"example.com/capline/internal/support/walltime"
	"example.com/capline/pkg/policy"
)

type replayCommand struct {
	From     moment            `env:"-" placeholder:"TIME" help:"Replay what happened or arrived from this time on: 2027-01-31T08:00:00Z, 2027-01-31 (UTC), or an age such as 2h or 7d. Default: all of the topic."`
	To       moment            `env:"-" placeholder:"TIME" help:"Replay what happened or arrived before this time."`
	Rate     int               `env:"CAPLINE_REPLAY_RATE" default:"100000" help:"Most events a second. 0 is no limit."`
	Restart  bool              `env:"-" help:"Start from the beginning, even if the same replay was interrupted."`
	Pipeline backends.Pipeline `embed:""`
}

// moment is a time as it was typed, and what that meant just now.
type moment struct {
	typed string
	time  time.Time
}

func (m *moment) UnmarshalText(text []byte) (err error) {
	m.typed = string(text)
	var age policy.Retention
	if age.UnmarshalText(text) == nil {
		m.time = time.Now().Add(-time.Duration(age))
		return nil
	}
	if m.time, err = walltime.Parse(m.typed, nil); errors.Is(err, walltime.ErrDateAlone) {
		m.time, err = walltime.Parse(m.typed+" 00:00Z", nil)
	}
	if err != nil {
		return fmt.Errorf("%q is neither an age such as 2h nor a time: %w", text, err)
	}
	return nil
}

func (c *replayCommand) Run(ctx context.Context, parsed *kong.Context, term *Terminal) error {
	if !c.To.time.IsZero() && !c.To.time.After(c.From.time) {
		return errors.New("--to must be after --from")
	}
	if c.Rate < 0 {
		return errors.New("--rate must be 0 or more")
	}
	if devInMemory(parsed) {
		return errors.New("there is no Valkey to replay into: `capline dev` keeps its logs in memory, and rebuilds them from the topics at each start")
	}
	b, err := c.Pipeline.Open(ctx, term.Log, nil)
	if err != nil {
		return err
	}
	defer b.Close()
	replayer, err := b.Replayer(b.Publisher)
	if err != nil {
		return err
	}

	bar, begun := term.Progress("replaying"), false
	result, err := replayer.Run(ctx, replay.Options{
		Period: replay.Period{From: c.From.time, To: c.To.time},
		Name:   c.From.typed + ".." + c.To.typed, Restart: c.Restart, Rate: c.Rate,
		Advanced: func(p replay.Progress) {
			if !begun {
				begun = true
				remarkOnStart(term, p)
			}
			bar.Set(p.Done, p.Total)
		},
	})
	bar.Finish()
	if err != nil && ctx.Err() != nil {
		return fmt.Errorf("interrupted after %d of %d events: run the same command to go on", result.Done, result.Total)
	}
	if err != nil {
		return err
	}
	return show(term, result, func() {
		term.Table(
			[]string{"restored", fmt.Sprint(result.Counted)},
			[]string{"already in the logs", fmt.Sprint(result.Duplicates)},
			[]string{"replayed tokens", fmt.Sprint(result.ReusedTokens)},
			[]string{"context only", fmt.Sprint(result.ContextOnly)},
			[]string{"unusable", fmt.Sprint(result.Rejected)})
	})
}

func remarkOnStart(term *Terminal, p replay.Progress) {
	if p.Resumed {
		term.Remarkf("Going on from an interrupted replay, at %d of %d events. --restart would start again.", p.Done, p.Total)
	}
	if !p.ReachesBackTo.IsZero() {
		term.Remarkf("The topic does not reach back as far as asked: Kafka has deleted records from before %s, and their impressions cannot be restored.",
			p.ReachesBackTo.UTC().Format(time.RFC3339))
	}
}
