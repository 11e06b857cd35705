package capstate

import (
	"cmp"
	"slices"

	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/policy"
	"example.com/capline/pkg/store"
)

// Planner fans caps on labels out to entries on packages, under one snapshot
// of the catalog. It is not safe for concurrent use.
type Planner struct {
	snapshot *catalog.Snapshot
	labels   map[policy.Label][]*plannedField
	fields   map[catalog.Field]*plannedField
	// plans counts the calls to Plan.
	plans int
}

type plannedField struct {
	name string
	// plan is the last one that has the field.
	plan int
}

// Use makes the planner work under a snapshot. It keeps what it has looked up while that stays the same.
func (p *Planner) Use(snapshot *catalog.Snapshot) {
	if p.snapshot != snapshot {
		*p = Planner{snapshot: snapshot, labels: map[policy.Label][]*plannedField{}, fields: map[catalog.Field]*plannedField{}}
	}
}

func (p *Planner) fieldsOf(label policy.Label) []*plannedField {
	fields, known := p.labels[label]
	if known {
		return fields
	}
	for _, name := range p.snapshot.Fields(label) {
		if p.fields[name] == nil {
			p.fields[name] = &plannedField{name: string(name)}
		}
		fields = append(fields, p.fields[name])
	}
	if len(fields) > 0 { // Labels that the catalog lacks must not grow the map.
		p.labels[label] = fields
	}
	return fields
}

// Width is at least the number of entries that caps call for.
func (p *Planner) Width(caps []policy.Cap) (n int) {
	for _, c := range caps {
		n += len(p.fieldsOf(c.Label))
	}
	return n
}

// Plan gives an entry to each package that now has a capped label, paused or not, until
// the latest of its labels' caps. It reorders caps.
func (p *Planner) Plan(caps []policy.Cap) Plan {
	slices.SortFunc(caps, func(a, b policy.Cap) int { return cmp.Or(cmp.Compare(b.Until, a.Until), cmp.Compare(a.Label, b.Label)) })
	p.plans++
	plan := Plan{snapshot: p.snapshot}
	names, start := make([]string, 0, p.Width(caps)), 0
	for i, c := range caps {
		for _, field := range p.fieldsOf(c.Label) {
			if field.plan != p.plans {
				field.plan = p.plans
				names = append(names, field.name)
			}
		}
		if last := i+1 == len(caps) || caps[i+1].Until != c.Until; last && len(names) > start {
			plan.groups = append(plan.groups, store.Group{ExpireAt: c.Until, Fields: names[start:]})
			start = len(names)
		}
	}
	return plan
}
