package playlog_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/capline/internal/ops/playlog"
	"example.com/capline/internal/testing/must"
	"example.com/capline/pkg/event"
	"example.com/capline/pkg/pixel"
	"example.com/capline/pkg/policy"
)

func TestOnlyTheRowsThatAreImpressionsCount(t *testing.T) {
	where := func(options ...string) playlog.Config { return playlog.Config{Where: options} }
	const events = "HEADER,Event Type,screen\nROW,a,Impression,north\nROW,b,ad_impression,south\nROW,c,start,north\nROW,d,video-first-quartile,north\nROW,e,view,north\nROW,f,,north\n"
	for name, c := range map[string]struct {
		config             playlog.Config
		text, ids, refused string
	}{
		"events":                      {playlog.Config{}, events, "[a b]", "6:unknown_event 7:unknown_event"},
		"--where on the event":        {where("event=VIEW", "event=start"), events, "[c e]", ""},
		"--where on another column":   {where("screen=north"), events, "[a]", "6:unknown_event 7:unknown_event"},
		"--where on two columns":      {where("screen=south", "event_type=start"), events, "[]", ""},
		"an event that means another": {playlog.Config{Columns: []string{"event="}}, "HEADER,event\nROW,a,Cup final\n", "[a]", ""},
		"event beside event_type":     {playlog.Config{}, "HEADER,event,event_type\nROW,a,17,impression\nROW,b,18,click\n", "[a]", ""},
		"impression_id":               {playlog.Config{}, "time,seller,pkg,tmpx,impression_id\nROW,a\n", "[a]", ""},
		"both names of the id":        {playlog.Config{}, "impression_id,HEADER\nx,ROW,a\n", "[a]", ""},
		"--set":                       {playlog.Config{Set: []string{"seller=ads.example", "pkg=1.200"}}, "time,tmpx,imp_id\nWHEN,TOKEN,a\n", "[a]", ""},
		"a sum of counts":             {playlog.Config{}, "HEADER,count,cost,fee\nROW,a,1.0,2,3\nROW,b,0,0,0\n,,,,,1,2,3\n", "[a]", ""},
		"bad counts": {
			playlog.Config{}, "HEADER,count\nROW,a,\nROW,a,-1\nROW,a,1.5\nROW,a,1.000\nROW,a,1000001\n", "[]",
			"2:bad_count 3:bad_count 4:bad_count 5:bad_count 6:bad_count",
		},
	} {
		if got := importText(t, c.config, c.text); got.err != nil || fmt.Sprint(got.ids()) != c.ids || got.refused() != c.refused {
			t.Errorf("%s: imported %v and refused %v (%v)", name, got.ids(), got.refusals, got.err)
		}
	}
	if got := importText(t, where("scren=north"), events); !strings.Contains(fmt.Sprint(got.err), "no column named scren") {
		t.Errorf("a mistyped column gave %v", got.err)
	}
}

func TestACountIsThatManyImpressionsWithTheSameIDsEachTime(t *testing.T) {
	const text = "HEADER,count\nROW,a,12\nROW,,9 000\n"
	got := importText(t, playlog.Config{}, text)
	if len(got.ids()) != 9012 || got.Imported != 9012 || got.Rows != 2 || got.DerivedIDs != 9000 || !slices.Contains(got.ids(), "a") {
		t.Errorf("got %d ids, in %+v", len(got.ids()), got.Report)
	}
	if !slices.Equal(got.ids(), importText(t, playlog.Config{}, text).ids()) {
		t.Error("a second import has other ids")
	}
	inParts := publishFunc(func(_ context.Context, exposures []event.Exposure) error {
		if len(exposures) > 5000 {
			t.Errorf("%d exposures are in hand", len(exposures))
		}
		return nil
	})
	must.Get(must.Get(newImporter(playlog.Config{}, pixel.Config{})).Import(t.Context(), strings.NewReader(fill(text)), inParts, nil))
}

func TestARowKeepsTheIDThatTheFirstReleaseGaveIt(t *testing.T) {
	got := importText(t, playlog.Config{Retention: policy.Retention(100 * 365 * 24 * time.Hour)},
		"time,seller,pkg,tmpx,count,event,url,status,date,timestamp\n1798000000,URL,pkg-1,,2,impression,https://news.example/,200,Friday,7\n")
	if len(got.exposures) != 2 || got.exposures[0].ID != "856f724d-7fe3-5f0e-a9c5-d29fc0318147" {
		t.Errorf("got %+v", got)
	}
}
