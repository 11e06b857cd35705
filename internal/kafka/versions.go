package kafka

import (
	"strconv"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/zeebo/xxh3"

	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/policy"
)

// Kafka has no conditional write. So a change carries its condition, and each reader of the
// topic refuses it unless that holds. All read the same records in the same order, and so agree.

// version is a hash of the record that last put a policy or a package, or zero if there is none.
// It needs no decoding and no offset, so it is the same in every release and every copy of the topic.
type version uint64

// versionAfter returns the version that a record gives to what its change names.
func versionAfter(c *catalog.Change, r *kgo.Record) version {
	if c.Kind == catalog.DeletePolicy || c.Kind == catalog.DeletePackage {
		return 0
	}
	return max(1, version(xxh3.Hash(r.Value)))
}

func (v version) public() catalog.Version {
	if v == 0 {
		return catalog.Absent
	}
	return catalog.Version(strconv.FormatUint(uint64(v), 16))
}

// admits reports whether a change may be made to a policy or a package that has this version.
func (v version) admits(c *catalog.Change) bool { return c.If == "" || c.If == v.public() }

// subject is the policy or the package that a change names. Other changes have the zero subject.
type subject struct {
	label policy.Label
	pkg   catalog.Fingerprint
}

func subjectOf(c *catalog.Change) subject {
	switch c.Kind {
	case catalog.PutPolicy, catalog.DeletePolicy:
		return subject{label: c.Label}
	case catalog.PutPackage, catalog.DeletePackage:
		return subject{pkg: c.Package.Fingerprint()}
	default:
		return subject{}
	}
}

// step is what a Catalog remembers of one record.
type step struct {
	digest
	refused bool
	version version
	// previous is the change before this one with the same subject, or zero.
	previous catalog.Revision
}

// note remembers a record's change, and empties the change if it is refused.
func (c *Catalog) note(change *catalog.Change, r *kgo.Record) {
	c.mu.Lock()
	defer c.mu.Unlock()
	// Aborted changes leave gaps.
	c.steps = append(c.steps, make([]step, max(0, int(r.Offset)-len(c.steps)))...)
	s := step{digest: digestOf(*change)}
	switch named := subjectOf(change); {
	case named == subject{}:
	case c.versionAt(c.lastChange[named]).admits(change):
		s.version, s.previous = versionAfter(change, r), c.lastChange[named]
		c.lastChange[named] = change.Revision
	default:
		s, *change = step{refused: true}, catalog.Change{Revision: change.Revision}
	}
	c.steps = append(c.steps, s)
}

// versionAt returns the version that the change with a revision left. The caller holds mu.
func (c *Catalog) versionAt(revision catalog.Revision) version {
	if revision == 0 {
		return 0
	}
	return c.steps[revision-1].version
}

// Version returns the version that the policy or package named by a change had
// at a revision, and the revision of its last change up to then, or zero.
func (c *Catalog) Version(of catalog.Change, at catalog.Revision) (v catalog.Version, changed catalog.Revision) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	for changed = c.lastChange[subjectOf(&of)]; changed > at; {
		changed = c.steps[changed-1].previous
	}
	return c.versionAt(changed).public(), changed
}

// stepsSoFar has one step for each offset, at least up to the Snapshot. Steps are only ever appended.
func (c *Catalog) stepsSoFar() []step {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return c.steps
}
