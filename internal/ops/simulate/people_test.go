package simulate

import (
	"testing"
	"time"

	"example.com/capline/internal/support/trustedmatch"
)

func TestDeliveryIsJudgedForEachPersonAndDay(t *testing.T) {
	l := ledger{max: 2, days: map[personDay]delivery{}}
	today := time.Date(2027, 1, 2, 23, 0, 0, 0, time.UTC)
	by := func(user, slots int) visit {
		return visit{user: user, slots: slots, identities: make([]trustedmatch.Identity, 1)}
	}
	offered, refused := ad{offered: true}, ad{}
	l.add(by(1, 4), []ad{offered, offered, offered, refused}, today)
	l.add(by(1, 1), []ad{offered}, today.Add(time.Hour))
	l.add(by(2, 4), []ad{offered}, today)
	l.add(by(3, 1), nil, today) // Made up for by the next two.
	l.add(by(3, 2), []ad{offered, offered}, today)
	l.add(by(4, 1), nil, today)
	l.add(visit{slots: 3}, []ad{refused, refused, refused}, today)
	want := People{Reached: 3, Impressions: 8, Over: 2, OverOffered: 1, PeopleOver: 1, Most: 4, Allowed: 8, Withheld: 2}
	if got := l.people(); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
