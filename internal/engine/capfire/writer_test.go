package capfire_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"testing"
	"time"

	"example.com/capline/internal/engine/capfire"
	"example.com/capline/internal/engine/count"
	"example.com/capline/pkg/capstate"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/event"
	"example.com/capline/pkg/exposure"
	"example.com/capline/pkg/identity"
	"example.com/capline/pkg/policy"
	"example.com/capline/pkg/store"
)

const (
	campaign   policy.Label = "campaign:1"
	advertiser policy.Label = "advertiser:1"
)

var (
	noon = time.Date(2027, 1, 20, 12, 0, 0, 0, time.UTC)
	user = identity.Key{1}
	// both has both labels, and other only the advertiser's.
	both  = catalog.Ref{Seller: "https://a.example/", ID: "both"}
	other = catalog.Ref{Seller: "https://b.example/", ID: "other"}
)

// hour returns the Unix second that is n hours after noon.
func hour(n int) int64 { return noon.Add(time.Duration(n) * time.Hour).Unix() }

// rig is a store and a catalog. In it, the user has had two impressions of the package both, at noon.
type rig struct {
	*store.Memory
	t        *testing.T
	now      time.Time
	snapshot *catalog.Snapshot
	// onSync runs before each Sync answers.
	onSync func() error
	// beforeNextWrite runs once, when a writer has decided what to write and the write has not landed.
	beforeNextWrite func()
}

func newRig(t *testing.T) *rig {
	r := &rig{t: t, now: noon, snapshot: &catalog.Snapshot{}, onSync: func() error { return nil }}
	r.Memory = store.NewMemory(r.clock)
	r.register(both, campaign, advertiser)
	r.register(other, advertiser)
	r.limit(campaign, 2, 5)
	r.limit(advertiser, 3, 1)
	for _, id := range []string{"first", "second"} {
		_, err := count.New(r.logs(), r, r, nil).Count(t.Context(), []event.Exposure{{ID: id, At: noon.UnixMilli(), Package: both, Identities: []identity.Key{user}}})
		r.check(err)
	}
	return r
}

func (r *rig) clock() time.Time            { return r.now }
func (r *rig) logs() *exposure.Logs        { return exposure.NewLogs(r, exposure.Config{Now: r.clock}) }
func (r *rig) writer() *capfire.Writer     { return capfire.New(capstate.New(r), r.logs(), r, nil) }
func (r *rig) Snapshot() *catalog.Snapshot { return r.snapshot }

// PublishCaps drops the counting worker's fires, so that each test sends its own.
func (r *rig) PublishCaps(context.Context, []event.Cap) error { return nil }

func (r *rig) Sync(context.Context) (*catalog.Snapshot, error) {
	err := r.onSync()
	return r.snapshot, err
}

func (r *rig) WriteHashes(ctx context.Context, writes []store.HashWrite) error {
	if do := r.beforeNextWrite; do != nil {
		r.beforeNextWrite = nil
		do()
	}
	return r.Memory.WriteHashes(ctx, writes)
}

func (r *rig) check(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) register(ref catalog.Ref, labels ...policy.Label) {
	r.snapshot = r.snapshot.Apply(catalog.Change{Kind: catalog.PutPackage, Package: catalog.Package{Ref: ref, Labels: labels}})
}

func (r *rig) limit(label policy.Label, most, hours int) {
	p := policy.Policy{Window: policy.Window{Interval: hours, Unit: policy.Hours}, Max: most}
	r.snapshot = r.snapshot.Apply(catalog.Change{Kind: catalog.PutPolicy, Label: label, Policy: p})
}

// fire and deletion are events that were computed under the present catalog.
func (r *rig) fire(label policy.Label, until int64) event.Cap {
	return event.Cap{Type: event.Fire, Identity: user, Revision: r.snapshot.Revision(), Caps: []policy.Cap{{Label: label, Until: until}}}
}

func (r *rig) deletion() event.Cap {
	return event.Cap{Type: event.Delete, Identity: user, Revision: r.snapshot.Revision()}
}

func (r *rig) apply(w *capfire.Writer, epoch int32, events ...event.Cap) error {
	return w.Apply(r.t.Context(), []capfire.Share{{Owner: capfire.Owner{Name: "partition-0", Epoch: epoch}, Events: events}})
}

// expect compares all of the user's entries with the expiries that their packages should have.
func (r *rig) expect(expiries map[catalog.Ref]int64) {
	r.t.Helper()
	entries, err := capstate.New(r).Entries(r.t.Context(), []identity.Key{user})
	r.check(err)
	got, want := map[catalog.Field]int64{}, map[catalog.Field]int64{}
	for _, e := range entries[0] {
		got[e.Field] = e.ExpireAt
	}
	for ref, at := range expiries {
		want[ref.Field()] = at
	}
	if !maps.Equal(got, want) {
		r.t.Errorf("the entries are %v, and should be %v", got, want)
	}
}

func TestRaisingNeverCutsAnEntry(t *testing.T) {
	long, shorter, shortest := policy.Cap{Label: campaign, Until: hour(5)}, policy.Cap{Label: campaign, Until: hour(2)}, policy.Cap{Label: advertiser, Until: hour(1)}
	for name, batches := range map[string][][]policy.Cap{
		"long first":  {{long}, {shorter}, {shortest}},
		"short first": {{shortest}, {shorter}, {long}},
		"one batch":   {{shorter, long, shortest, shorter}},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			w := r.writer()
			for _, batch := range batches {
				var fires []event.Cap
				for _, c := range batch {
					fires = append(fires, r.fire(c.Label, c.Until))
				}
				r.check(r.apply(w, 1, fires...))
			}
			r.expect(map[catalog.Ref]int64{both: hour(5), other: hour(1)})
		})
	}
}

func TestADeleteSetsTheEntriesToWhatTheLogsSay(t *testing.T) {
	r := newRig(t)
	w := r.writer()
	r.check(r.apply(w, 1, r.fire(advertiser, hour(9))))
	r.expect(map[catalog.Ref]int64{both: hour(9), other: hour(9)})
	r.check(r.apply(w, 1, r.deletion()))
	r.expect(map[catalog.Ref]int64{both: hour(5)})

	// A fire before it in the same batch does not hide it.
	r.check(r.apply(w, 1, r.fire(advertiser, hour(9)), r.deletion()))
	r.expect(map[catalog.Ref]int64{both: hour(5)})
}

func TestAnEventThatAChangeHasOvertakenIsRecomputed(t *testing.T) {
	r := newRig(t)
	overtaken := r.fire(campaign, hour(5))
	r.limit(campaign, 2, 3)
	r.check(r.apply(r.writer(), 1, overtaken))
	r.expect(map[catalog.Ref]int64{both: hour(3)})
}

func TestAChangeThatComesDuringAWriteIsFollowed(t *testing.T) {
	r := newRig(t)
	r.beforeNextWrite = func() { r.limit(campaign, 3, 5) }
	r.check(r.apply(r.writer(), 1, r.fire(campaign, hour(5))))
	r.expect(nil)
}

func TestAWriterThatHasLostItsPartitionCannotWrite(t *testing.T) {
	r := newRig(t)
	r.beforeNextWrite = func() { r.check(r.apply(r.writer(), 2, r.deletion())) }
	if err := r.apply(r.writer(), 1, r.fire(advertiser, hour(9))); !errors.Is(err, store.ErrFenced) {
		t.Errorf("the earlier owner got %v", err)
	}
	r.expect(map[catalog.Ref]int64{both: hour(5)})
}

// timingOut is a store whose first write of cap state fails for its caller, and is kept to land later.
type timingOut struct {
	*rig
	delayed []store.HashWrite
}

func (s *timingOut) WriteHashes(ctx context.Context, writes []store.HashWrite) error {
	if s.delayed == nil {
		s.delayed = writes
		return context.DeadlineExceeded
	}
	return s.rig.WriteHashes(ctx, writes)
}

func TestAWriteThatTimedOutCannotLandOnALaterOne(t *testing.T) {
	r := newRig(t)
	slow := &timingOut{rig: r}
	w := capfire.New(capstate.New(slow), r.logs(), r, nil)
	if err := r.apply(w, 1, r.fire(advertiser, hour(9))); !errors.Is(err, context.DeadlineExceeded) {
		t.Fatalf("the write that timed out gave %v", err)
	}
	r.check(r.apply(w, 1, r.deletion()))
	if err := r.WriteHashes(t.Context(), slow.delayed); !errors.Is(err, store.ErrFenced) {
		t.Errorf("the late write got %v", err)
	}
	r.expect(map[catalog.Ref]int64{both: hour(5)})
}

func TestAWriteThatOutlastsItsFenceIsRefusedAndItsRetrySucceeds(t *testing.T) {
	r := newRig(t)
	w := r.writer()
	r.beforeNextWrite = func() { r.now = r.now.Add(store.FenceSpan + time.Second) }
	if err := r.apply(w, 1, r.fire(campaign, hour(5))); !errors.Is(err, store.ErrFenced) {
		t.Errorf("the slow write got %v", err)
	}
	r.expect(nil)
	r.check(r.apply(w, 1, r.fire(campaign, hour(5))))
	r.expect(map[catalog.Ref]int64{both: hour(5)})
}

func TestAnUnreadableLogFreesNobody(t *testing.T) {
	r := newRig(t)
	w := r.writer()
	r.check(r.apply(w, 1, r.fire(campaign, hour(5))))
	r.check(r.Put(t.Context(), "user:exposures:"+user.String(), []byte("\xff is no version of the format"), hour(24)))
	r.check(r.apply(w, 1, r.deletion()))
	r.expect(map[catalog.Ref]int64{both: hour(5)})
}

func TestABatchEndsUnderASteadyStreamOfChanges(t *testing.T) {
	r := newRig(t)
	syncs := 0
	r.onSync = func() error {
		if syncs++; syncs > 100 {
			return errors.New("the batch is still going after 100 changes that do not concern it")
		}
		r.limit(policy.Label(fmt.Sprint("unrelated:", syncs)), 1, 1)
		return nil
	}
	r.check(r.apply(r.writer(), 1, r.deletion()))
	r.expect(map[catalog.Ref]int64{both: hour(5)})
}

func TestARecomputationLeavesAnotherWritersEntriesAndDeletesThoseOfDeletedPackages(t *testing.T) {
	r, foreign := newRig(t), catalog.Ref{Seller: "https://elsewhere.example/", ID: "p"}
	r.check(capstate.New(r).RecordCap(t.Context(), user, []catalog.Ref{foreign, other}, time.Unix(hour(9), 0)))
	r.snapshot = r.snapshot.Apply(catalog.Change{Kind: catalog.DeletePackage, Package: catalog.Package{Ref: other}})
	r.check(r.apply(r.writer(), 1, r.deletion()))
	r.expect(map[catalog.Ref]int64{both: hour(5), foreign: hour(9)})
}

func TestACompanionsUnreadableLogLowersNoCap(t *testing.T) {
	r, companion := newRig(t), identity.Key{2}
	_, err := count.New(r.logs(), r, r, nil).Count(t.Context(), []event.Exposure{
		{ID: "its own", At: noon.UnixMilli(), Package: both, Identities: []identity.Key{companion}},
		{ID: "together", At: noon.UnixMilli(), Package: both, Identities: []identity.Key{user, companion}},
	})
	r.check(err)
	r.limit(campaign, 4, 5)
	r.limit(advertiser, 9, 1)
	w := r.writer()
	r.check(r.apply(w, 1, r.deletion()))
	r.check(r.Put(t.Context(), "user:exposures:"+companion.String(), []byte("damaged"), hour(9)))
	r.check(r.apply(w, 1, r.deletion()))
	r.expect(map[catalog.Ref]int64{both: hour(5)})
}
