package admin

import (
	"context"
	"time"

	"example.com/capline/pkg/api"
	"example.com/capline/pkg/catalog"
)

// edit makes one change to a policy or a package, unless the catalog already holds it.
func (s *Server) edit(r *request, change catalog.Change) (api.Outcome, error) {
	wanted, err := r.condition()
	if err != nil {
		return api.Outcome{}, err
	}
	// A change is refused only because another was made first, so each turn decides on a newer catalog.
	for ; ; r.use(s.deps.Catalog.Snapshot()) {
		version := s.version(r, change)
		if err := s.checkEdit(r, change, wanted, version); err != nil {
			return api.Outcome{}, err
		}
		if holds(r.catalog, change) {
			r.setETag(version)
			return api.Outcome{Revision: r.catalog.Revision()}, nil
		}
		// What a limited caller may do depends on the package's present labels.
		if wanted.given() || r.caller.Limited() {
			change.If = version
		}
		revision, refused, err := s.publish(r, []catalog.Change{change})
		if err != nil {
			return api.Outcome{}, err
		}
		if len(refused) == 0 {
			version, _ = s.deps.Catalog.Version(change, revision)
			r.setETag(version)
			return api.Outcome{Revision: revision, Changed: true}, nil
		}
	}
}

func (s *Server) checkEdit(r *request, change catalog.Change, wanted condition, version catalog.Version) error {
	if err := r.whole.Check(change, s.deps.Retention()); err != nil {
		return err
	}
	gone := isDeletion(change) && holds(r.catalog, change)
	// A package that is hidden from the caller is as if it were not there.
	if !gone {
		if err := r.checkChange(change); err != nil {
			return err
		}
	}
	if err := wanted.check(r, change, version); err != nil || !gone {
		return err
	}
	if change.Kind == catalog.DeletePolicy {
		return noPolicy(change.Label)
	}
	return noPackage(change.Package.Ref)
}

func isDeletion(c catalog.Change) bool {
	return c.Kind == catalog.DeletePolicy || c.Kind == catalog.DeletePackage
}

// holds reports whether a catalog already is as a change to a policy or a package would leave it.
func holds(snapshot *catalog.Snapshot, c catalog.Change) bool {
	if c.Label != "" {
		old, exists := snapshot.Policy(c.Label)
		return exists != isDeletion(c) && (!exists || old.Equal(c.Policy))
	}
	old, exists := snapshot.Package(c.Package.Ref)
	return exists != isDeletion(c) && (!exists || old.Equal(c.Package))
}

// commit puts checked changes that have no condition on the topic.
func (s *Server) commit(r *request, changes ...catalog.Change) (api.Outcome, error) {
	revision, _, err := s.publish(r, changes)
	return api.Outcome{Revision: revision, Changed: len(changes) > 0}, err
}

// publish puts checked changes on the topic in the caller's name, and returns the indexes of those whose condition failed.
func (s *Server) publish(r *request, changes []catalog.Change) (revision catalog.Revision, refused []int, err error) {
	for i := range changes {
		changes[i].By = r.caller.Name
	}
	// Time for at least 5,000 changes a second; a broker takes twenty times that.
	timeout := kafkaTimeout + time.Duration(len(changes)/5000)*time.Second
	ctx, cancel := context.WithTimeout(r.Context(), timeout)
	defer cancel()
	if revision, refused, err = s.deps.Catalog.AppendIf(ctx, changes...); err != nil {
		return 0, nil, &outageError{"Kafka did not acknowledge the change, which may still be made", err}
	}
	r.setRevision(revision)
	return revision, refused, nil
}
