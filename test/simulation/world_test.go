package simulation

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"example.com/capline/internal/engine/capfire"
	"example.com/capline/internal/engine/count"
	"example.com/capline/internal/engine/logformat"
	"example.com/capline/internal/engine/sweep"
	"example.com/capline/internal/testing/oracle"
	"example.com/capline/pkg/capstate"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/event"
	"example.com/capline/pkg/exposure"
	"example.com/capline/pkg/identity"
	"example.com/capline/pkg/policy"
	"example.com/capline/pkg/store"
)

var (
	start    = time.Date(2027, 1, 20, 12, 0, 0, 0, time.UTC)
	labels   = []policy.Label{"campaign:1", "advertiser:1"}
	packages = []catalog.Ref{{Seller: "https://a.example/", ID: "p"}, {Seller: "https://b.example/", ID: "p"}}
	users    = []identity.Key{{1}, {2, 8: 0xff}, {3, 8: 0x80}}
)

// scenario says what a run has besides impressions, changes and crashes.
type scenario struct {
	// sealing has logs sealed when they are still short, and makes more impressions.
	sealing bool
	// nonces has impressions share tokens, within the token's window and after it.
	nonces bool
	// movingClock has time pass while the programs work, and makes windows short enough for caps to expire.
	movingClock bool
	flaw        flaw
	layout      capstate.Layout
}

// partition is a log of records with a consumer group's offset.
type partition[R any] struct {
	records   []R
	committed int
}

func (p *partition[R]) add(r R) { p.records = append(p.records, r) }

// handler does a partition's records from one offset up to another.
type handler func(ctx context.Context, from, to int) error

// consumer owns one partition at a time.
type consumer struct {
	end       func() int
	committed *int
	// start makes a new instance of the program, as the partition's owner in an epoch.
	start func(p *port, epoch int32) handler

	epoch   int32
	port    *port
	handle  handler
	attempt *process
}

type world struct {
	*scheduler
	scenario
	now time.Time
	// hours is how many the impressions are spread over.
	hours int
	// singleServer says that a batch of updates is one transaction.
	singleServer bool
	store        *store.Memory
	told         oracle.World
	// committedBefore has, by an event's number, those that were counted before it was sent.
	committedBefore map[int][]event.Exposure

	snapshot  *catalog.Snapshot
	swept     int
	exposures [3]partition[event.Exposure]
	capFires  partition[[]byte]
	consumers []*consumer
	failure   error
}

func (w *world) clock() time.Time { return w.now }

// run returns the world as a schedule left it, and how that departs from the rule.
func run(ctx context.Context, seed uint64, s scenario) (*world, error) {
	w := &world{
		scheduler: &scheduler{Rand: rand.New(rand.NewPCG(seed, 0)), paused: make(chan struct{})},
		scenario:  s, now: start, snapshot: &catalog.Snapshot{}, committedBefore: map[int][]event.Exposure{},
	}
	w.store = store.NewMemory(w.clock)
	w.crashChance = []float64{0, 0.01, 0.04}[w.IntN(3)]
	w.hours = []int{1, 6}[w.IntN(2)]
	w.singleServer = w.IntN(3) == 0
	w.addConsumers()
	w.change(w.anyPolicy(labels[0]))
	w.change(catalog.Change{Kind: catalog.PutPackage, Package: catalog.Package{Ref: packages[0], Labels: labels}})
	w.spawn(w.traffic)
	for steps := 0; ; steps++ {
		if steps == 2000 { // Let an unlucky run finish.
			w.crashChance = 0
		}
		if w.startAttempts(ctx); len(w.waiting) == 0 {
			break
		}
		w.step()
	}
	if w.layout == capstate.Labels {
		w.told, w.snapshot = w.told.WithProbes(labels)
	}
	stored, err := oracle.Stored(ctx, w.caps(w.store))
	if err = errors.Join(w.failure, err, w.expected(stored).Compare(stored, w.now), w.checkErased(ctx)); err != nil {
		return w, fmt.Errorf("at %d: %w\n%v", w.now.Unix(), err, w.told)
	}
	return w, nil
}

func (w *world) logs(p *port) *exposure.Logs {
	logs := exposure.NewLogs(p, exposure.Config{Now: w.clock})
	if w.sealing {
		logs.SealAfter(1)
	}
	return logs
}

func (w *world) caps(s capstate.Store) *capstate.State {
	return capstate.NewIn(s, w.layout, func() *catalog.Snapshot { return w.snapshot })
}

func (w *world) addConsumers() {
	for i := range w.exposures {
		part := &w.exposures[i]
		w.consumers = append(w.consumers, &consumer{
			end: func() int { return len(part.records) }, committed: &part.committed,
			start: func(p *port, _ int32) handler {
				worker := count.New(w.logs(p), p, p, nil)
				return func(ctx context.Context, from, to int) error {
					_, err := worker.Count(ctx, part.records[from:to])
					return err
				}
			},
		})
	}
	w.consumers = append(w.consumers, &consumer{
		end: func() int { return len(w.capFires.records) }, committed: &w.capFires.committed, start: w.startWriter,
	}, &consumer{
		end: func() int { return int(w.snapshot.Revision()) }, committed: &w.swept,
		start: func(p *port, _ int32) handler {
			sweeper := sweep.New(sweep.Config{Visitors: 1, BatchSize: 1 + w.IntN(2)},
				sweep.Dependencies{Catalog: p, Logs: w.logs(p), Caps: w.caps(p), Publisher: p, Notes: w.store}, nil)
			return func(ctx context.Context, from, to int) error {
				_, err := sweeper.Sweep(ctx, catalog.Revision(from), catalog.Revision(to))
				return err
			}
		},
	})
}

func (w *world) startWriter(p *port, epoch int32) handler {
	writer := capfire.New(w.caps(p), w.logs(p), p, nil)
	return func(ctx context.Context, from, to int) error {
		share := capfire.Share{Owner: capfire.Owner{Name: "0", Epoch: epoch}}
		var decoder event.Decoder
		for _, value := range w.capFires.records[from:to] {
			e, err := decoder.Cap(value, event.MessagePack)
			if err != nil {
				return err
			}
			share.Events = append(share.Events, e)
		}
		return writer.Apply(ctx, []capfire.Share{share})
	}
}

// startAttempts gives each idle consumer its next batch. Now and then it moves
// a partition to a new owner, while the old one goes on unaware.
func (w *world) startAttempts(ctx context.Context) {
	for _, c := range w.consumers {
		busy := c.attempt != nil && !c.attempt.finished
		moved := busy && w.Float64() < w.crashChance/4
		if busy && !moved || *c.committed == c.end() {
			continue
		}
		// After a failure, the same process may retry, or another may take over.
		if c.attempt == nil || moved || c.attempt.crashed && w.IntN(2) == 0 {
			c.epoch++
			c.port = &port{Store: w.store, world: w, snapshot: w.snapshot}
			c.handle = c.start(c.port, c.epoch)
		}
		epoch, p, handle := c.epoch, c.port, c.handle
		c.attempt = w.spawn(func(attempt *process) {
			from := *c.committed
			if from == c.end() {
				return
			}
			to := from + 1 + w.IntN(c.end()-from)
			p.begin(attempt)
			switch err := handle(ctx, from, to); {
			case err == nil && attempt.pause() == nil && epoch == c.epoch:
				*c.committed = to
			case err != nil && !errors.Is(err, errCrashed) && !errors.Is(err, store.ErrFenced):
				w.failure, *c.committed = err, to
			}
		})
	}
}

// traffic makes a few impressions and changes, so that the last of them often race.
func (w *world) traffic(p *process) {
	steps := 3 + w.IntN(8)
	if w.sealing {
		steps += 10
	}
	for range steps {
		for range w.IntN(6) {
			p.crashed = false // The world outside does not crash.
			_ = p.pause()
		}
		if w.movingClock && w.IntN(2) == 0 {
			// A fence lasts 30 s, a token 5 minutes, and a bucket an hour.
			w.now = w.now.Add([]time.Duration{time.Second, 40 * time.Second, 6 * time.Minute, time.Hour, 2 * time.Hour}[w.IntN(5)])
		}
		switch kind := w.IntN(10); {
		case kind < 3:
			w.change(w.anyChange())
		case kind == 3 && len(w.told.Events) > 0:
			w.exposures[w.IntN(len(w.exposures))].add(w.told.Events[w.IntN(len(w.told.Events))])
		default:
			e := event.Exposure{ID: fmt.Sprint(len(w.told.Events)), At: w.anyTime(), Package: packages[w.IntN(4)/3]}
			for _, i := range w.Perm(len(users))[:[]int{1, 2, 2, 2, 3}[w.IntN(5)]] {
				e.Identities = append(e.Identities, users[i])
			}
			if w.nonces {
				w.giveToken(&e)
			}
			w.told.Events = append(w.told.Events, e)
			w.exposures[w.IntN(len(w.exposures))].add(e)
		}
	}
}

func (w *world) anyTime() int64 {
	if w.sealing && w.IntN(6) > 0 { // Mostly in order, as a summary needs them.
		return w.now.Add(time.Duration(len(w.told.Events)-25) * 6 * time.Minute).UnixMilli()
	}
	// Times a minute apart share a bucket, and so make fires that repeat.
	return w.now.Add(-time.Duration(w.IntN(w.hours))*time.Hour - time.Duration(1+w.IntN(4))*time.Minute).UnixMilli()
}

func (w *world) anyPolicy(label policy.Label) catalog.Change {
	window := policy.Window{Interval: 10 + w.IntN(3), Unit: policy.Hours}
	if w.movingClock {
		window.Interval -= 9
	}
	return catalog.Change{Kind: catalog.PutPolicy, Label: label, Policy: policy.Policy{Window: window, Max: w.anyMax(), Status: policy.StatusOf(w.IntN(8) > 0)}}
}

func (w *world) anyMax() int {
	if w.sealing {
		return 1 + w.IntN(12)
	}
	return 1 + w.IntN(4)
}

func (w *world) anyChange() catalog.Change {
	ref := packages[w.IntN(len(packages))]
	switch w.IntN(10) {
	case 0:
		return catalog.Change{Kind: catalog.DeletePolicy, Label: labels[w.IntN(len(labels))]}
	case 1:
		return catalog.Change{Kind: catalog.DeletePackage, Package: catalog.Package{Ref: ref}}
	case 2, 3:
		some := [][]policy.Label{labels, labels[:1], labels[1:]}[w.IntN(3)]
		return catalog.Change{Kind: catalog.PutPackage, At: w.anyTime(), Package: catalog.Package{Ref: ref, Labels: some, PlayWindow: w.anyPlayWindow(), Status: policy.StatusOf(w.IntN(5) > 0)}}
	case 4:
		return catalog.Change{Kind: []catalog.Kind{catalog.Erase, catalog.Block}[w.IntN(2)], At: w.anyTime(), Identities: []identity.Key{users[w.IntN(len(users))]}}
	}
	return w.anyPolicy(labels[w.IntN(4)/3])
}

func (w *world) change(c catalog.Change) {
	w.told.Changes = append(w.told.Changes, c)
	w.snapshot = w.snapshot.Apply(c)
}

// checkErased reads the logs as they are stored, without the catalog that would hide erased identities.
func (w *world) checkErased(ctx context.Context) error {
	if w.crashChance > 0 { // A dead process's write may land after everything else.
		return nil
	}
	history, err := exposure.NewLogs(w.store, exposure.Config{Now: w.clock}).Read(ctx, &catalog.Snapshot{}, users)
	if err != nil {
		return err
	}
	for _, user := range users {
		if slices.ContainsFunc(slices.Collect(history.Logs[user].All()), func(i exposure.Impression) bool {
			return logformat.Redact(w.snapshot, i.Identities, i.At) != i.Identities
		}) {
			return fmt.Errorf("the log of %s still names an erased identity", user)
		}
	}
	return nil
}
