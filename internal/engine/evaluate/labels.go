package evaluate

import (
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/policy"
)

// timeline is a package's eras, and for each the labels that have an active policy.
type timeline struct {
	pkg    catalog.Fingerprint
	eras   catalog.Eras
	labels [][]*counter
}

const recentPackages = 4096

// maxPackages bounds the look-ups that are kept, since logs can name any number of unregistered packages.
const maxPackages = 1 << 18

// Use makes the evaluator work under a snapshot. It keeps what it has looked up while that stays the same.
func (e *Evaluator) Use(snapshot *catalog.Snapshot) {
	if e.snapshot != snapshot || len(e.packages) > maxPackages {
		*e = Evaluator{snapshot: snapshot, packages: map[catalog.Fingerprint]*timeline{}, labels: map[policy.Label]*counter{}}
	}
}

// Knows reports whether a package is registered, or was.
func (e *Evaluator) Knows(f catalog.Fingerprint) bool { return len(e.timeline(f).eras) > 0 }

// labelsAt returns the labels with an active policy that a package had at a time.
func (e *Evaluator) labelsAt(f catalog.Fingerprint, at int64) []*counter {
	t := e.timeline(f)
	return t.labels[t.eras.Index(at)]
}

func (e *Evaluator) timeline(f catalog.Fingerprint) *timeline {
	if t := e.recent[uint64(f)%recentPackages]; t != nil && t.pkg == f {
		return t
	}
	return e.remember(f)
}

func (e *Evaluator) remember(f catalog.Fingerprint) *timeline {
	t := e.packages[f]
	if t == nil {
		t = e.lookUp(f)
	}
	e.recent[uint64(f)%recentPackages] = t
	return t
}

func (e *Evaluator) lookUp(f catalog.Fingerprint) *timeline {
	t := &timeline{pkg: f, eras: e.snapshot.Eras(f)}
	t.labels = make([][]*counter, max(1, len(t.eras)))
	for i, era := range t.eras {
		for _, label := range era.Labels {
			if rule := e.snapshot.Rule(label); rule != nil {
				if e.labels[label] == nil {
					e.labels[label] = &counter{label: label, rule: rule, most: rule.Policy().Max, changedAt: e.snapshot.ChangedAt(label)}
				}
				t.labels[i] = append(t.labels[i], e.labels[label])
			}
		}
	}
	e.packages[f] = t
	return t
}
