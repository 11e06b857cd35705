package deployment

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"go.uber.org/zap"

	"example.com/capline/internal/kafka"
	"example.com/capline/pkg/capstate"
	"example.com/capline/pkg/store"
)

const (
	// A voucher reads the record this often, which bounds how long a flush goes unseen.
	// It costs one GET for each shard, whatever the number of requests.
	voucherInterval = 20 * time.Millisecond
	// Who the servers are is dearer to ask. A restart also fails a read, after which it is asked at once.
	serversInterval = 500 * time.Millisecond
)

// Voucher tells Identity Match whether cap state, or the logs, can be relied on. It needs only that one store.
type Voucher struct {
	kafka *kafka.Cluster
	store *Store
	log   *zap.Logger
	// accept takes each record that shows no loss, and reports whether the store then lacks nothing.
	accept func(*Record) bool
	// layout is the one that the program reads, and settings are the newest that it has seen.
	layout   capstate.Layout
	settings Recorded

	vouches atomic.Bool
	// survey is the last one, or nil after a failure. surveyed is when the servers were last asked.
	survey   *Survey
	surveyed time.Time
	// recorded says that the deployment is known to have a record. One of release 0.1.0 has none.
	recorded bool
}

// NewVoucher returns a voucher of cap state that has looked once. It refuses a reader
// with the wrong layout, also when the store is lost. metrics may be nil.
func NewVoucher(ctx context.Context, cluster *kafka.Cluster, caps store.Sharded, layout capstate.Layout, log *zap.Logger, metrics prometheus.Registerer) (*Voucher, error) {
	commits, err := ReadCommits(ctx, cluster)
	if err != nil {
		return nil, err
	}
	v := &Voucher{kafka: cluster, store: NewStore(caps, prefixOf(cluster)), layout: layout, settings: commits.Or(Settings{Layout: layout}), log: log.With(zap.String("holds", "caps"))}
	v.accept = func(r *Record) bool { return r.Restore == nil || !r.Restore.Withhold }
	promauto.With(metrics).NewGaugeFunc(prometheus.GaugeOpts{
		Name: "capline_match_caps_in_doubt", Help: "1 while cap state may lack caps, because it is lost, being restored or unreadable.",
	}, func() float64 { return oneIf(!v.Vouches()) })
	return v, v.lookFirst(ctx)
}

// NewLogsVoucher returns a voucher of the logs that has looked once. It
// calls use with the deployment's settings before it vouches, and when they change.
func NewLogsVoucher(ctx context.Context, cluster *kafka.Cluster, logs store.Sharded, use func(Settings), log *zap.Logger) (*Voucher, error) {
	v := &Voucher{kafka: cluster, store: NewStore(logs, prefixOf(cluster)), layout: capstate.Both, log: log.With(zap.String("holds", "logs"))}
	var used Settings
	v.accept = func(r *Record) bool {
		if used != r.Settings.Settings {
			used = r.Settings.Settings
			use(used)
		}
		// The windows alone are not enough: an older impression may be what links two identities.
		return !r.Restore.MendsLoss() || !r.Restore.Count || r.Restore.Stage == Sweeping
	}
	return v, v.lookFirst(ctx)
}

func (v *Voucher) lookFirst(ctx context.Context) error {
	vouches, err := v.look(ctx)
	v.vouches.Store(vouches)
	return err
}

// Doubt takes the voucher's word back until its next look has ended.
func (v *Voucher) Doubt() { v.vouches.Store(false) }

// Vouches reports whether the store lacks nothing, as of the last look. It does not wait.
func (v *Voucher) Vouches() bool { return v.vouches.Load() }

func (v *Voucher) look(ctx context.Context) (_ bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, surveyTimeout)
	defer cancel()
	afresh := v.survey == nil || time.Since(v.surveyed) >= serversInterval
	if !afresh {
		v.survey, err = v.store.read(ctx, v.survey.Shards)
		// The record may be newer than what is known of the servers.
		afresh = err == nil && v.survey.Record != nil && v.survey.Loss() != "" && v.survey.Loss() != Emptied && v.Vouches()
	}
	if afresh {
		v.surveyed = time.Now()
		v.survey, err = v.store.Survey(ctx)
	}
	if err != nil {
		return false, err
	}
	record := v.survey.Record
	if record != nil {
		v.settings = newer(v.settings, record.Settings)
	}
	if err := v.settings.Admit(v.layout); err != nil {
		return false, err
	}
	if v.recorded = v.recorded || record != nil; !v.recorded {
		return v.neverRecorded(ctx, afresh)
	}
	return v.survey.Loss() == "" && v.accept(record), nil
}

// neverRecorded tells a store that has not had a record yet from one that has lost it.
func (v *Voucher) neverRecorded(ctx context.Context, ask bool) (bool, error) {
	if !ask {
		return v.Vouches(), nil
	}
	commits, err := ReadCommits(ctx, v.kafka)
	if err != nil {
		return v.Vouches(), err
	}
	v.settings = commits.Or(v.settings.Settings)
	if v.recorded = commits.Recorded.Serial > 0; v.recorded {
		v.survey = nil // The first record may have been written since the survey.
		return v.look(ctx)
	}
	return true, nil
}

// Ready is always nil: a loss is the same for every instance.
func (*Voucher) Ready() error { return nil }

// Run looks until ctx ends, or until the store turns out to be another deployment's or in another layout.
func (v *Voucher) Run(ctx context.Context) error {
	for Sleep(ctx, voucherInterval) {
		vouches, err := v.look(ctx)
		switch {
		case ctx.Err() != nil:
		case errors.Is(err, ErrRefused):
			v.vouches.Store(false)
			return err
		case v.vouches.Swap(vouches) == vouches:
		case vouches:
			v.log.Info("the store can be relied on again")
		default:
			v.log.Warn("the store may lack data", zap.Error(err))
		}
	}
	return nil
}
