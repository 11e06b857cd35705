package deployment

import (
	"context"
	"errors"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"go.uber.org/zap"
	"golang.org/x/time/rate"

	"example.com/capline/pkg/api"
)

// surveyTimeout keeps a frozen server from hiding the one that has taken its place.
const surveyTimeout = 3 * time.Second

// Interval is how long to wait before the next survey. Each stage of a restore waits for one.
func (s *State) Interval() time.Duration {
	if s.Record.Restore != nil || s.Loss() != "" {
		return 100 * time.Millisecond
	}
	return time.Second
}

// Restore describes the loss that is being mended, or that waits for it. It returns nil if there is none.
func (s *State) Restore() *api.Restore {
	if loss := s.Loss(); loss != "" {
		return &api.Restore{Cause: string(loss), Stage: string(Planning), Withholding: true}
	}
	r := s.Record.Restore
	if !r.MendsLoss() {
		return nil
	}
	return &api.Restore{Cause: string(r.Cause), Stage: string(r.Stage), StartedAt: r.Began, Done: r.Done, Total: r.Total, Withholding: r.Withhold}
}

// Watch is the service that keeps a program's view of the record up to date.
type Watch struct{ deployment *Deployment }

// Watch returns the service, and shows the record in metrics, which may be nil.
func (d *Deployment) Watch(metrics prometheus.Registerer) Watch {
	gauge := func(name, help string, value func() float64) {
		promauto.With(metrics).NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, value)
	}
	gauge("capline_restore_running", "1 from a loss of data until all of it is restored.", func() float64 { return oneIf(d.Latest().Restore() != nil) })
	gauge("capline_restore_stage_ratio", "How much of its present stage a restore has done.", func() float64 {
		if r := d.Latest().Restore(); r != nil && r.Total > 0 {
			return float64(r.Done) / float64(r.Total)
		}
		return 0
	})
	gauge("capline_valkey_may_evict", "1 if a primary's maxmemory-policy is not noeviction.", func() float64 { return oneIf(d.Latest().Evicting() != nil) })
	gauge("capline_settings_differ", "1 if this program's retention, replay window or layout is not the deployment's, on which it acts.", func() float64 {
		return oneIf(d.Settings().Settings != d.given)
	})
	return Watch{d}
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}

// Ready is always nil: a loss is the same for every instance.
func (Watch) Ready() error { return nil }

// Run surveys the stores until ctx ends, or until one turns out to be another deployment's.
func (w Watch) Run(ctx context.Context) error {
	d := w.deployment
	evictions := rate.Sometimes{Interval: time.Minute}
	for Sleep(ctx, d.Latest().Interval()) {
		bounded, cancel := context.WithTimeout(ctx, surveyTimeout)
		_, err := d.Survey(bounded) // The program's work meets the same outage, and reports it.
		cancel()
		if errors.Is(err, ErrRefused) {
			return err
		}
		if err := d.Latest().Evicting(); err != nil {
			evictions.Do(func() { d.log.Error("Valkey may lose data, and nothing is restored until that ends", zap.Error(err)) })
		}
	}
	return nil
}
