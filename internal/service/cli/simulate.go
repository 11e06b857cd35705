package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"example.com/capline/internal/ops/simulate"
	"example.com/capline/internal/ops/visitor"
	"example.com/capline/internal/service/settings"
	"example.com/capline/pkg/pixel"
)

type simulateCommand struct {
	Traffic    simulate.Config     `embed:""`
	MatchURL   string              `name:"match-url" placeholder:"URL" help:"Where identity-match serves."`
	MatchToken string              `name:"match-token" placeholder:"TOKEN" help:"Bearer token of identity-match."`
	PixelURL   string              `name:"pixel-url" placeholder:"URL" help:"Where ingest serves the pixel."`
	Signatures settings.Signatures `embed:""`
	apiFlags   `embed:""`
}

func (c *simulateCommand) Run(ctx context.Context, term *Terminal) error {
	deployment, err := c.deployment()
	if err != nil {
		return err
	}
	defer deployment.Visitor.HTTP.CloseIdleConnections()
	run, err := simulate.New(c.Traffic, deployment)
	if err != nil {
		return err
	}
	term.Remarkf("Sending made-up traffic for up to %s, under the label %s. Ctrl-C ends it early.", c.Traffic.Duration, run.Label)
	progress := term.Progress("simulating")
	result, err := run.Run(ctx, progress.Set)
	if progress.Finish(); result.Visits == 0 {
		return cmp.Or(err, errors.New("the run ended before its first visit"))
	}
	if result.FirstFailure != "" {
		err = errors.Join(err, fmt.Errorf("the first failure was: %s", result.FirstFailure))
	}
	return errors.Join(show(term, result, func() { c.describe(term, run, result) }), err)
}

func (c *simulateCommand) deployment() (simulate.Deployment, error) {
	client, err := c.client()
	for _, setting := range [][2]string{{"CAPLINE_MATCH_URL", c.MatchURL}, {"CAPLINE_MATCH_TOKEN", c.MatchToken}, {"CAPLINE_PIXEL_URL", c.PixelURL}} {
		if setting[1] == "" {
			err = cmp.Or(err, fmt.Errorf("%s is not set: simulate needs identity-match and ingest, or `capline dev`", setting[0]))
		}
	}
	// The default of two idle connections would time connecting, not serving.
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment, MaxIdleConnsPerHost: c.Traffic.Concurrency + 1}
	return simulate.Deployment{Admin: client, Visitor: &visitor.Client{
		HTTP:     &http.Client{Transport: transport, Timeout: 10 * time.Second},
		MatchURL: c.MatchURL, MatchToken: c.MatchToken, PixelURL: c.PixelURL, Signatures: pixel.Signatures(c.Signatures),
		// Some providers require a consent object, and no law covers an invented user.
		Consent: json.RawMessage(`{"gdpr":false}`),
	}}, cmp.Or(err, c.Signatures.Validate())
}

func (c *simulateCommand) describe(term *Terminal, run *simulate.Simulation, r simulate.Result) {
	perSecond := func(rate float64) string { return english.Sprintf("%.0f a second", rate) }
	term.Table(
		[]string{"visits", grouped(r.Visits), english.Sprintf("%s for %.1f s", perSecond(r.VisitRate), r.Seconds)},
		[]string{"served", grouped(r.Served), counted(r.Impressions, "impression", "impressions") + ", " + perSecond(r.PixelRate)},
		[]string{"refused by the cap", grouped(r.Refused)},
		[]string{"failed", grouped(r.Failed)},
	)
	if r.VisitRate < 0.95*float64(c.Traffic.Rate) {
		paragraph(term, "", "That is below --rate: the deployment or this machine is at its limit, or --concurrency is too low. The latencies leave out the wait for a turn.")
	}
	rows := [][]string{{"MILLISECONDS", "P50", "P90", "P99", "MAX", "TIMED"}}
	for _, l := range []struct {
		name string
		simulate.Latency
	}{{"match", r.Match}, {"pixel", r.Pixel}, {"pixel to cap", r.Cap}} {
		row := []string{l.name}
		for _, ms := range []float64{l.P50, l.P90, l.P99, l.Max} {
			row = append(row, english.Sprintf("%.1f", ms))
		}
		rows = append(rows, append(row, grouped(l.Count)))
	}
	term.Printf("\n")
	term.Table(rows...)
	sellerTable(term, r.Report.Sellers)
	c.describePeople(term, r.People)
	if c.Traffic.CleanUp {
		return
	}
	var user []string
	for _, id := range run.User(0) {
		user = append(user, id.Type+":"+id.Token)
	}
	term.Printf("\nSee more:\n  capline report %[1]s\n  capline preview %[1]s --max 2 --window 7d\n  capline inspect %s\n", run.Label, strings.Join(user, " "))
}

func (c *simulateCommand) describePeople(term *Terminal, p simulate.People) {
	term.Printf("\nBy person, under %s:\n", c.Traffic.Policy().Describe())
	term.Table(
		[]string{"people reached", grouped(p.Reached), english.Sprintf("%d went over the maximum, and one saw %d", p.PeopleOver, p.Most)},
		[]string{"over-delivered", grouped(p.Over), percent(p.Over, p.Impressions) + " of their impressions"},
		[]string{"  though offered", grouped(p.OverOffered), percent(p.OverOffered, p.Impressions) + ", by sellers that served what the answer allowed"},
		[]string{"withheld", grouped(p.Withheld), percent(p.Withheld, p.Allowed) + " of those that had a slot and were within the maximum"},
	)
	if !c.Traffic.Strict {
		paragraph(term, "", "Compare a run with --per individuals --strict. Add --ignoring 0 to both, since no policy stops a seller that ignores it.")
	} else if p.OverOffered > 0 && c.Traffic.Apart > 0 {
		paragraph(term, "", "No policy can count two identities as one person before an impression has had both. --apart 0 leaves that out.")
	}
}
