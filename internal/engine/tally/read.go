package tally

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"example.com/capline/pkg/api"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/policy"
	"example.com/capline/pkg/seller"
	"example.com/capline/pkg/store"
)

// Reader adds up the figures in some stores.
type Reader struct {
	Stores    []store.Counters
	Retention policy.Retention
}

// Read returns the figures of the days in UTC from one to another, both included. Nil is as far as
// they go. It lists only the packages that the snapshot has still never had.
func (r Reader) Read(ctx context.Context, snapshot *catalog.Snapshot, from, to *api.Date) (api.Tallies, error) {
	now := time.Now()
	oldest, today := DayOf(now.Add(-time.Duration(r.Retention))), DayOf(now)
	result := api.Tallies{From: *cmp.Or(from, &oldest), To: *cmp.Or(to, &today), Sellers: []api.SellerTally{}, Unregistered: []api.UnregisteredPackage{}}
	read := func(sheets ...sheet) (map[string]int64, error) {
		return r.sum(ctx, max(result.From, oldest), min(result.To, today), sheets)
	}

	counts, err := read(figures)
	if err != nil {
		return result, err
	}
	sellers := map[string]api.SellerTally{}
	for field, n := range counts {
		figure, name, _ := strings.Cut(field, "\n")
		t := sellers[name]
		t.Seller = name
		addFigure(&t, Figure(figure), n)
		sellers[t.Seller] = t
	}
	result.Sellers = slices.AppendSeq(result.Sellers, maps.Values(sellers))
	slices.SortFunc(result.Sellers, func(a, b api.SellerTally) int {
		return cmp.Or(cmp.Compare(b.Events, a.Events), cmp.Compare(a.Seller, b.Seller))
	})

	if counts, err = read(packages, strangers); err != nil {
		return result, err
	}
	for field, n := range counts {
		id, url, _ := strings.Cut(field, "\n")
		ref := catalog.Ref{Seller: seller.URL(url), ID: catalog.PackageID(id)}
		if _, registered := snapshot.Lookup(ref.Fingerprint()); !registered {
			result.Unregistered = append(result.Unregistered, api.UnregisteredPackage{Ref: ref, Events: n})
		}
	}
	slices.SortFunc(result.Unregistered, func(a, b api.UnregisteredPackage) int {
		return cmp.Or(cmp.Compare(b.Events, a.Events), cmp.Compare(a.Seller, b.Seller), cmp.Compare(a.ID, b.ID))
	})
	return result, nil
}

func (r Reader) sum(ctx context.Context, from, to api.Date, sheets []sheet) (map[string]int64, error) {
	var names []string
	for d := from; d <= to; d++ {
		for _, s := range sheets {
			names = append(names, page{d, s}.name())
		}
	}
	sums := map[string]int64{}
	for _, s := range r.Stores {
		hashes, err := s.Counts(ctx, names)
		if err != nil {
			return nil, err
		}
		for _, hash := range hashes {
			for field, n := range hash {
				sums[field] += n
			}
		}
	}
	return sums, nil
}

func addFigure(t *api.SellerTally, figure Figure, n int64) {
	switch figure {
	case Events:
		t.Events += n
	case Duplicates:
		t.Duplicates += n
	case ReusedTokens:
		t.ReusedTokens += n
	case ContextOnly:
		t.ContextOnly += n
	case Unregistered:
		t.Unregistered += n
	case DeadLetters:
		t.DeadLetters += n
	default:
		if uidType, ok := strings.CutPrefix(string(figure), unusablePrefix); ok {
			if t.Unusable == nil {
				t.Unusable = map[string]int64{}
			}
			t.Unusable[uidType] += n
		}
	}
}
