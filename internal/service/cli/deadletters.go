package cli

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"example.com/capline/internal/kafka"
	"example.com/capline/internal/ops/deadletter"
	"example.com/capline/internal/service/settings"
)

type deadLettersCommand struct {
	List    deadLettersListCommand    `cmd:"" help:"Count them by reason and topic."`
	Show    deadLettersShowCommand    `cmd:"" help:"Print the newest ones, without their tokens and page URLs."`
	Redrive deadLettersRedriveCommand `cmd:"" help:"Send them to their topics again, once the cause is mended. It is safe to repeat."`
}

// deadLetterFlags pick some of a deployment's dead letters.
type deadLetterFlags struct {
	Filter deadletter.Filter `embed:""`
	Kafka  settings.Kafka    `embed:""`
}

func (f *deadLetterFlags) withIndex(ctx context.Context, term *Terminal, use func(*deadletter.Index) error) error {
	cluster, err := kafka.Connect(ctx, f.Kafka.Config(), term.Log, nil)
	if err != nil {
		return err
	}
	defer cluster.Close()
	progress := term.Progress("reading dead letters")
	index, err := deadletter.Scan(ctx, cluster, progress.Set)
	if progress.Finish(); err != nil {
		return err
	}
	return use(index)
}

func (f *deadLetterFlags) sayNone(term *Terminal) {
	if len(f.Filter.Reasons)+len(f.Filter.Topics) > 0 {
		term.Printf("No dead letter matches.\n")
	} else {
		term.Printf("There are no dead letters.\n")
	}
}

type deadLettersListCommand struct {
	deadLetterFlags `embed:""`
}

func (c *deadLettersListCommand) Run(ctx context.Context, term *Terminal) error {
	return c.withIndex(ctx, term, func(index *deadletter.Index) error {
		groups, err := index.Groups(c.Filter)
		if err != nil {
			return err
		}
		return show(term, groups, func() {
			if len(groups) == 0 {
				c.sayNone(term)
				return
			}
			rows := [][]string{{"REASON", "TOPIC", "WAITING", "FAILED AGAIN", "REDRIVEN", "NEWEST", "EXAMPLE"}}
			for _, g := range groups {
				rows = append(rows, []string{
					string(g.Reason), string(g.Topic), strconv.Itoa(g.Waiting), strconv.Itoa(g.FailedAgain), strconv.Itoa(g.Redriven),
					g.Newest.Format(time.RFC3339), fmt.Sprintf("%.100s", g.Example),
				})
			}
			term.Table(rows...)
		})
	})
}

type deadLettersShowCommand struct {
	Options         deadletter.ShowOptions `embed:""`
	deadLetterFlags `embed:""`
}

func (c *deadLettersShowCommand) Run(ctx context.Context, term *Terminal) error {
	return c.withIndex(ctx, term, func(index *deadletter.Index) error {
		letters, total, err := index.Show(ctx, c.Filter, c.Options)
		if err != nil {
			return err
		}
		if total > len(letters) {
			defer term.Remarkf("These are the newest %d of %d; --limit shows more.", len(letters), total)
		}
		return show(term, letters, func() {
			if len(letters) == 0 {
				c.sayNone(term)
			}
			for i, letter := range letters {
				if i > 0 {
					term.Printf("\n")
				}
				term.Table(letterRows(letter)...)
			}
		})
	})
}

func letterRows(l deadletter.Letter) [][]string {
	rows := [][]string{
		{"id", l.ID}, {"produced", l.Origin.Timestamp.Format(time.RFC3339)}, {"state", string(l.State)},
		{"redrives", fmt.Sprint(l.Redrives)}, {"reason", string(l.Reason)}, {"detail", l.Detail},
	}
	if len(l.Key) > 0 {
		rows = append(rows, []string{"key", fmt.Sprintf("%q", l.Key)})
	}
	for _, header := range l.Headers {
		rows = append(rows, []string{"header", header.Name + ": " + header.Value})
	}
	switch {
	case l.Omitted:
		rows = append(rows, []string{"value", "too large to copy; it is still at its origin"})
	case l.Value != nil:
		rows = append(rows, []string{"value", fmt.Sprintf("%q", l.Value)})
	default:
		rows = append(rows, []string{"value", fmt.Sprintf("%d bytes; --reveal prints them", l.Size)})
	}
	for _, field := range l.Fields {
		rows = append(rows, []string{"  " + field.Name, field.Value})
	}
	return rows
}

type deadLettersRedriveCommand struct {
	Options         deadletter.RedriveOptions `embed:""`
	deadLetterFlags `embed:""`
}

func (c *deadLettersRedriveCommand) Run(ctx context.Context, term *Terminal) error {
	return c.withIndex(ctx, term, func(index *deadletter.Index) error {
		outcome, err := index.Redrive(ctx, c.Filter, c.Options)
		if err != nil && len(outcome.Sent) > 0 {
			return fmt.Errorf("%w; some records were sent, and running it again sends the rest", err)
		} else if err != nil {
			return err
		}
		return show(term, outcome, func() { term.Table(c.rows(outcome)...) })
	})
}

func (c *deadLettersRedriveCommand) rows(o deadletter.Outcome) (rows [][]string) {
	sent := "sent"
	if c.Options.DryRun {
		sent = "would send"
	}
	add := func(what string, n int, why string) {
		if n > 0 {
			rows = append(rows, []string{what, strconv.Itoa(n), why})
		}
	}
	for _, topic := range slices.Sorted(maps.Keys(o.Sent)) {
		add(sent, o.Sent[topic], "to "+string(topic))
	}
	if len(rows) == 0 {
		rows = append(rows, []string{sent, "0"})
	}
	add("left", o.AlreadyRedriven, "already redriven")
	add("left", o.FailedAgain, "failed again after a redrive; --again sends them once more")
	add("left", o.TooLarge, "too large for any consumer")
	add("left", o.OtherTopic, "not from exposures, pixels or cap-fires")
	return rows
}
