package capfire

import (
	"slices"

	"example.com/capline/pkg/capstate"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/event"
	"example.com/capline/pkg/identity"
	"example.com/capline/pkg/policy"
)

// job is all that a batch asks for one identity.
type job struct {
	key   identity.Key
	owner *Owner
	caps  []policy.Cap
	// revision is the one under which caps were computed; the oldest, if several.
	revision  catalog.Revision
	restsOn   identity.Signature
	recompute bool
	// replacedUnder is the catalog under which the identity's state has been set to exactly caps, or nil.
	replacedUnder *catalog.Snapshot
}

// jobsOf merges the events of each identity.
func jobsOf(shares []Share) []job {
	events := 0
	for _, share := range shares {
		events += len(share.Events)
	}
	jobs, byKey := make([]job, 0, events), make(map[identity.Key]int, events)
	for s, share := range shares {
		for _, e := range share.Events {
			n, known := byKey[e.Identity]
			if !known {
				byKey[e.Identity] = len(jobs)
				jobs = append(jobs, job{key: e.Identity, owner: &shares[s].Owner, caps: e.Caps, revision: e.Revision, restsOn: e.RestsOn, recompute: e.Type == event.Delete})
				continue
			}
			j := &jobs[n]
			j.revision, j.recompute = min(j.revision, e.Revision), j.recompute || e.Type == event.Delete
			j.restsOn = j.restsOn.With(e.RestsOn)
			for _, c := range e.Caps {
				j.caps = policy.Raise(j.caps, c)
			}
		}
	}
	return jobs
}

// outdatedBy reports whether only a recomputation gives the right cap state under a snapshot.
func (j *job) outdatedBy(snapshot *catalog.Snapshot, caps *capstate.State) bool {
	return j.recompute || snapshot.MayHaveErased(j.restsOn, j.revision) ||
		slices.ContainsFunc(j.caps, func(c policy.Cap) bool { return caps.Outdates(snapshot, c.Label, j.revision) })
}
