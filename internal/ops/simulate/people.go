package simulate

import (
	"sync"
	"time"
)

// People is delivery by person. A run knows whose each identity is, which a deployment can only infer.
type People struct {
	// Reached is how many had an impression, and Impressions how many they had.
	Reached     int64 `json:"reached"`
	Impressions int64 `json:"impressions"`
	// Over is the impressions beyond a person's maximum, and OverOffered those of them that an answer had offered.
	Over        int64 `json:"over_delivered"`
	OverOffered int64 `json:"over_delivered_though_offered"`
	// PeopleOver is how many people had any, and Most the most impressions that one had in a day.
	PeopleOver int64 `json:"people_over"`
	Most       int   `json:"most_for_one_person"`
	// Allowed is the impressions for which there was a slot, up to each person's maximum. Withheld is those that were never served.
	Allowed  int64 `json:"allowed"`
	Withheld int64 `json:"withheld"`
}

// ledger counts each person's slots and impressions. It is safe for concurrent use.
type ledger struct {
	max int

	mu          sync.Mutex
	days        map[personDay]delivery
	overOffered int64
}

// personDay is a user on a day in UTC, which is the campaign's window.
type personDay struct {
	user int
	day  int64
}

type delivery struct{ slots, served int }

// add takes a visit at the moment when its seller has chosen what to serve.
func (l *ledger) add(v visit, ads []ad, at time.Time) {
	if len(v.identities) == 0 {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	key := personDay{v.user, at.Unix() / (24 * 60 * 60)}
	d := l.days[key]
	d.slots += v.slots
	for _, a := range ads {
		if d.served++; d.served > l.max && a.offered {
			l.overOffered++
		}
	}
	l.days[key] = d
}

func (l *ledger) people() People {
	l.mu.Lock()
	defer l.mu.Unlock()
	p := People{OverOffered: l.overOffered}
	reached, over := map[int]bool{}, map[int]bool{}
	for key, d := range l.days {
		if d.served > 0 {
			reached[key.user] = true
		}
		if d.served > l.max {
			over[key.user] = true
			p.Over += int64(d.served - l.max)
		}
		allowed := min(d.slots, l.max)
		p.Impressions += int64(d.served)
		p.Allowed += int64(allowed)
		p.Withheld += int64(max(0, allowed-d.served))
		p.Most = max(p.Most, d.served)
	}
	p.Reached, p.PeopleOver = int64(len(reached)), int64(len(over))
	return p
}
