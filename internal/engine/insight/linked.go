package insight

import (
	"context"
	"slices"

	"example.com/capline/internal/engine/logformat"
	"example.com/capline/pkg/api"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/identity"
)

// Linked describes some identities, and then those that have arrived on one impression with any of them.
// The links of one that may be shared are not followed: they would be strangers.
func (r *Reader) Linked(ctx context.Context, snapshot *catalog.Snapshot, named []identity.Key) ([]api.FoundIdentity, error) {
	listed := map[identity.Key]bool{}
	for _, key := range named {
		listed[key] = true
	}
	var found []api.FoundIdentity
	var linked []identity.Key
	err := r.eachLog(ctx, snapshot, named, func(id api.FoundIdentity, links []identity.Key) {
		for _, key := range links {
			switch {
			case listed[key]:
			case id.Shared:
				id.OtherLinks++
			default:
				listed[key], linked = true, append(linked, key)
			}
		}
		id.Named = true
		found = append(found, id)
	})
	if err != nil {
		return nil, err
	}
	err = r.eachLog(ctx, snapshot, linked, func(id api.FoundIdentity, links []identity.Key) {
		id.OtherLinks = len(slices.DeleteFunc(links, func(key identity.Key) bool { return listed[key] }))
		found = append(found, id)
	})
	return found, err
}

// eachLog passes on what each identity's own log says of it, and its links.
func (r *Reader) eachLog(ctx context.Context, snapshot *catalog.Snapshot, all []identity.Key, visit func(api.FoundIdentity, []identity.Key)) error {
	// A full log takes about a megabyte.
	for keys := range slices.Chunk(all, 50) {
		history, err := r.logs.ReadOwn(ctx, snapshot, keys)
		if err != nil {
			return err
		}
		for _, key := range keys {
			links := history.Person(key)[1:]
			visit(api.FoundIdentity{Key: key, Impressions: countOf(history, key), Links: len(links), Shared: len(links) > api.MaxOwnLinks}, links)
		}
	}
	return nil
}

func countOf(history *logformat.History, key identity.Key) (n int) {
	for range history.Impressions(key) {
		n++
	}
	return n
}
