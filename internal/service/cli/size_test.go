package cli_test

import (
	"encoding/json"
	"testing"

	"example.com/capline/internal/ops/size"
	"example.com/capline/internal/testing/must"
)

func TestSizeReadsAmountsAsPeopleWriteThemAndRefusesWhatCannotBe(t *testing.T) {
	want := run(t, 0, "Kvrocks", "size", "--impressions", "100000000", "--people", "20000000")
	for _, spelling := range []string{"100M", "100,000,000", "0.1b", "100 million", "1e8"} {
		if got := run(t, 0, "", "size", "--impressions", spelling, "--people", "20m"); got != want {
			t.Errorf("%s gives\n%s", spelling, got)
		}
	}
	run(t, 2, "not an amount", "size", "--impressions", "1,5M", "--people", "1M")
	run(t, 2, "not a percentage", "size", "--impressions", "1B", "--people", "1M", "--capped", "0.5")
	run(t, 1, "more people than impressions", "size", "--impressions", "1M", "--people", "1B")
}

func TestCapStateIsSizedByCappedPeopleAndLogsByTheRetention(t *testing.T) {
	onDisk := func(retention, capped string) size.Need {
		var needs []size.Need
		must.Get(0, json.Unmarshal([]byte(run(t, 0, "", "size", "--json", "--impressions", "100M", "--people", "10M", "--retention", retention, "--capped", capped)), &needs))
		return needs[len(needs)-1]
	}
	usual, longer, moreCapped := onDisk("35d", "30%"), onDisk("90d", "30%"), onDisk("35d", "60%")
	if longer.Memory != usual.Memory || longer.Disk <= usual.Disk || moreCapped.Memory != 2*usual.Memory || moreCapped.Disk != usual.Disk {
		t.Errorf("usually %+v, for longer %+v, and with more capped %+v", usual, longer, moreCapped)
	}
}
