package simulation

import (
	"context"
	"slices"

	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/event"
	"example.com/capline/pkg/store"
)

type flaw string

const (
	indexAfterLogs     flaw = "the index is written after the logs"
	readWithEachAppend flaw = "each log is read with its own append"
	noSyncAfterAppend  flaw = "a worker does not sync after it appends"
	noSyncAfterWrite   flaw = "a writer does not sync after it writes"
	noReadAfterWrite   flaw = "nothing is read again after a write"
	noFence            flaw = "writes are not fenced"
)

// port is one program's store, catalog and publisher. It pauses before every
// element of every call.
type port struct {
	store.Store
	world *world
	// process is the program's present attempt.
	process  *process
	snapshot *catalog.Snapshot

	// The rest serves the flaws, and is reset for each attempt.
	unsent []store.Push
	stale  bool
}

func (p *port) begin(process *process) {
	p.process, p.unsent, p.stale = process, nil, false
	if p.world.flaw == noSyncAfterAppend {
		p.snapshot = p.world.snapshot
	}
}

func (p *port) Snapshot() *catalog.Snapshot { return p.snapshot }

func (p *port) Sync(context.Context) (*catalog.Snapshot, error) {
	if err := p.process.pause(); err != nil {
		return nil, err
	}
	if !p.stale {
		p.snapshot = p.world.snapshot
	}
	return p.snapshot, nil
}

func (p *port) PublishCaps(_ context.Context, events []event.Cap) error {
	return p.process.each(len(events), func(i int) error {
		p.world.capFires.add(events[i].Append(nil))
		return nil
	})
}

// one turns a batch read into one for each element.
func one[E, R any](ctx context.Context, p *port, elements []E, read func(context.Context, []E) ([]R, error)) ([]R, error) {
	results := make([]R, len(elements))
	return results, p.process.each(len(elements), func(i int) error {
		result, err := read(ctx, elements[i:i+1])
		if err == nil {
			results[i] = result[0]
		}
		return err
	})
}

func (p *port) Get(ctx context.Context, names []string) ([][]byte, error) {
	return one(ctx, p, names, p.Store.Get)
}

func (p *port) Update(ctx context.Context, updates []store.Update) ([]bool, error) {
	var err error
	exact := make([]bool, len(updates))
	readsBack := p.world.flaw == readWithEachAppend
	if p.world.singleServer && !readsBack {
		err = p.process.each(1, func(int) (err error) {
			exact, err = p.Store.Update(ctx, updates)
			return err
		})
	} else {
		err = p.process.each(len(updates), func(i int) error {
			alone, err := p.Store.Update(ctx, updates[i:i+1])
			exact[i] = err == nil && readsBack && alone[0] || p.world.flaw == noReadAfterWrite
			return err
		})
	}
	if err != nil {
		return nil, err
	}
	p.stale = p.world.flaw == noSyncAfterAppend
	unsent := p.unsent
	p.unsent = nil
	return exact, p.push(ctx, unsent)
}

func (p *port) Push(ctx context.Context, pushes []store.Push) error {
	if p.world.flaw == indexAfterLogs {
		p.unsent = slices.Concat(p.unsent, pushes)
		return nil
	}
	return p.push(ctx, pushes)
}

func (p *port) push(ctx context.Context, pushes []store.Push) error {
	return p.process.each(len(pushes), func(i int) error { return p.Store.Push(ctx, pushes[i:i+1]) })
}

// Lengths asks about many lists that do not exist, so it pauses only once.
func (p *port) Lengths(ctx context.Context, names []string) ([]int64, error) {
	if err := p.process.pause(); err != nil {
		return nil, err
	}
	return p.Store.Lengths(ctx, names)
}

func (p *port) Items(ctx context.Context, spans []store.Span) ([][]string, error) {
	return one(ctx, p, spans, p.Store.Items)
}

// Remove is never late: a connection that is closed for seconds sends nothing more.
func (p *port) Remove(ctx context.Context, items []store.Item) error {
	if err := p.process.pause(); err != nil {
		return err
	}
	return p.Store.Remove(ctx, items)
}

func (p *port) Sizes(ctx context.Context, names []string) ([]int64, error) {
	return one(ctx, p, names, p.Store.Sizes)
}

func (p *port) Fields(ctx context.Context, names []string) ([][]string, error) {
	return one(ctx, p, names, p.Store.Fields)
}

func (p *port) Expiries(ctx context.Context, lookups []store.Lookup) ([][]int64, error) {
	return one(ctx, p, lookups, p.Store.Expiries)
}

func (p *port) WriteHashes(ctx context.Context, writes []store.HashWrite) error {
	p.stale = p.world.flaw == noSyncAfterWrite
	return p.process.each(len(writes), func(i int) error {
		w := writes[i]
		w.Fence = p.fence(w.Name, w.Fence)
		return p.Store.WriteHashes(ctx, []store.HashWrite{w})
	})
}

func (p *port) Members(ctx context.Context, names []string) ([][]store.Member, error) {
	return one(ctx, p, names, p.Store.Members)
}

func (p *port) WriteSets(ctx context.Context, writes []store.SetWrite) error {
	p.stale = p.world.flaw == noSyncAfterWrite
	return p.process.each(len(writes), func(i int) error {
		w := writes[i]
		w.Fence = p.fence(w.Name, w.Fence)
		return p.Store.WriteSets(ctx, []store.SetWrite{w})
	})
}

// fence is as on a cluster, where each key has one of its own.
func (p *port) fence(key string, shared *store.Fence) *store.Fence {
	if p.world.flaw == noFence {
		return nil
	}
	return &store.Fence{Name: key, Token: shared.Token, Deadline: shared.Deadline}
}
