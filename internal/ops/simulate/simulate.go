// Package simulate sends made-up traffic through a deployment's Identity Match
// and pixel, and says how the deployment and its caps held up.
//
// Each run registers labels and packages of its own and invents its users, so
// it adds nothing to a real campaign's counts.
package simulate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/cenkalti/backoff/v5"

	"example.com/capline/internal/ops/visitor"
	"example.com/capline/pkg/adminclient"
	"example.com/capline/pkg/api"
	"example.com/capline/pkg/policy"
)

// Config describes a run's traffic.
type Config struct {
	Duration    time.Duration `env:"-" default:"20s" help:"How long to send traffic."`
	Rate        int           `env:"-" default:"500" help:"Visits a second. 0 is as many as the deployment takes."`
	Visits      int64         `env:"-" placeholder:"N" help:"Stop after this many visits, if that is sooner."`
	Concurrency int           `env:"-" default:"64" help:"The most visits in progress at once."`
	Users       int           `env:"-" default:"2000" help:"How many users there are. A few come often, and most seldom."`
	Sellers     int           `env:"-" default:"3" help:"How many sellers share the campaign."`
	Ignoring    int           `env:"-" default:"1" help:"How many of them ignore caps."`
	Max         int           `env:"-" default:"5" help:"The campaign's maximum a day."`
	Per         policy.Per    `env:"-" placeholder:"PER" help:"The policy's per, such as individuals."`
	Strict      bool          `env:"-" help:"Make the policy strict."`
	Packages    int           `env:"-" default:"4" help:"How many of the campaign's packages each seller has."`
	Slots       int           `env:"-" default:"4" help:"How many ads a break has. A quarter of the visits are breaks, and the rest have one ad."`
	Apart       int           `env:"-" default:"50" placeholder:"PERCENT" help:"How many visits in a hundred carry only one of their user's identities. The rest carry all."`
	SlowPixels  time.Duration `env:"-" default:"2s" help:"The pixels of a tenth of the visits come up to this late."`
	CleanUp     bool          `env:"-" help:"Delete the run's policies and packages afterwards."`
}

// Validate names a flag that is wrong.
func (c Config) Validate() error {
	between := func(flag string, n, least, most int) error {
		if n < least || n > most {
			return fmt.Errorf("%s is from %d to %d, not %d", flag, least, most, n)
		}
		return nil
	}
	if c.Duration <= 0 || c.Visits < 0 {
		return errors.New("--duration and --visits must be above 0")
	}
	if c.SlowPixels < 0 || c.SlowPixels > time.Minute {
		return errors.New("--slow-pixels is from 0s to 1m")
	}
	return cmp.Or(between("--rate", c.Rate, 0, 10_000_000), between("--concurrency", c.Concurrency, 1, 10_000),
		between("--users", c.Users, 1, 1_000_000_000), between("--sellers", c.Sellers, 1, 1000),
		between("--ignoring", c.Ignoring, 0, c.Sellers), between("--max", c.Max, 1, policy.MaxImpressions),
		between("--packages", c.Packages, 1, 100), between("--slots", c.Slots, 1, 100), between("--apart", c.Apart, 0, 100), c.Policy().Validate())
}

// Policy is the campaign's.
func (c Config) Policy() policy.Policy {
	return policy.Policy{Max: c.Max, Window: oneDay, Per: c.Per, Strict: c.Strict}
}

// Deployment is what a run sends traffic to.
type Deployment struct {
	Visitor *visitor.Client
	Admin   *adminclient.Client
}

// Result is what a run saw.
type Result struct {
	Seconds float64 `json:"seconds"`
	// Each visit is counted once: it was served one or more impressions, was refused because of a cap, or failed.
	Visits  int64 `json:"visits"`
	Served  int64 `json:"served"`
	Refused int64 `json:"refused"`
	Failed  int64 `json:"failed"`
	// Impressions is how many ingest accepted.
	Impressions int64 `json:"impressions"`
	// FirstFailure is the error of the first visit or probe that failed.
	FirstFailure string  `json:"first_failure,omitempty"`
	VisitRate    float64 `json:"visits_per_second"`
	PixelRate    float64 `json:"pixels_per_second"`

	Match Latency `json:"match"`
	Pixel Latency `json:"pixel"`
	// Cap is the time from sending the pixel that reaches a maximum until Identity Match refuses its user.
	Cap Latency `json:"pixel_to_cap"`

	People People `json:"people"`
	// Report is the deployment's own, on the run's label.
	Report api.Report `json:"report"`
}

// Simulation is one run.
type Simulation struct {
	config Config
	Deployment
	*world
	tally  *tally
	ledger *ledger
}

// New checks the settings and names the run. It sends nothing.
func New(config Config, deployment Deployment) (*Simulation, error) {
	if err := config.Validate(); err != nil {
		return nil, err
	}
	return &Simulation{config, deployment, newWorld(config), newTally(), &ledger{max: config.Max, days: map[personDay]delivery{}}}, nil
}

// patience is how long a run waits for a deployment that makes no progress.
const patience = 30 * time.Second

// Run sends the traffic, and tells progress how much of its time or visits is
// used. When ctx ends, the traffic stops and Run still sums it up.
func (s *Simulation) Run(ctx context.Context, progress func(done, total int64)) (result Result, err error) {
	// A wrong address or token should leave nothing in the catalog.
	if _, err := s.Visitor.Match(ctx, s.probe.Seller, s.stranger()); err != nil {
		return result, err
	}
	if _, err := s.Admin.Apply(ctx, s.catalog, adminclient.ApplyOptions{}); err != nil {
		return result, err
	}
	finishing := context.WithoutCancel(ctx)
	// One probe shows that every program has the catalog, and that a pixel becomes a cap.
	if _, err := s.timeCap(ctx); err != nil {
		return result, errors.Join(err, s.cleanUp(finishing))
	}
	result = s.tally.result(s.drive(ctx, progress))
	result.People = s.ledger.people()
	result.Report, err = s.awaitReport(finishing, result.Impressions)
	if s.config.CleanUp {
		err = errors.Join(err, s.cleanUp(finishing))
	}
	return result, err
}

// awaitReport returns the run's report once it holds every impression that was served.
func (s *Simulation) awaitReport(ctx context.Context, served int64) (api.Report, error) {
	var counted int64
	grew := time.Now()
	return backoff.Retry(ctx, func() (api.Report, error) {
		report, err := s.Admin.Report(ctx, api.Scope{Label: s.Label}, nil)
		if err == nil && report.Impressions >= served {
			return report, nil
		}
		if report.Impressions > counted {
			counted, grew = report.Impressions, time.Now()
		}
		err = cmp.Or(err, fmt.Errorf("only %d of %d impressions were counted: a worker is not running, or a user has more than a log keeps", counted, served))
		if time.Since(grew) > patience {
			return report, backoff.Permanent(err)
		}
		return report, err
	}, backoff.WithBackOff(&backoff.ExponentialBackOff{InitialInterval: 50 * time.Millisecond, Multiplier: 2, MaxInterval: 5 * time.Second}), backoff.WithMaxElapsedTime(0))
}

func (s *Simulation) cleanUp(ctx context.Context) error {
	for _, p := range s.catalog.Packages {
		if _, err := s.Admin.DeletePackage(ctx, p.Ref); err != nil {
			return err
		}
	}
	for _, p := range s.catalog.Policies {
		if _, err := s.Admin.DeletePolicy(ctx, p.Label); err != nil {
			return err
		}
	}
	return nil
}
