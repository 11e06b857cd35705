package pixel

import (
	"strconv"
	"testing"
)

func TestRecentKeepsWhatIsInUseAndForgetsTheRest(t *testing.T) {
	cache, worked := newCache[string](10), map[string]int{}
	ask := func(text string) {
		got, err := cache.get(digestOf(text), func() (string, error) {
			worked[text]++
			return text, nil
		})
		if err != nil || got != text {
			t.Fatalf("%s: got %s, %v", text, got, err)
		}
	}
	for i := range 1000 {
		ask(strconv.Itoa(i))
		ask("busy")
	}
	ask("995")
	ask("0")
	if held := len(cache.newer) + len(cache.older); worked["busy"] != 1 || worked["995"] != 1 || worked["0"] != 2 || held > 20 {
		t.Errorf("worked out busy, 995 and 0 %d, %d and %d times, and holds %d", worked["busy"], worked["995"], worked["0"], held)
	}
}

func TestTextsDoNotRunTogetherInADigest(t *testing.T) {
	if digestOf("ab", "c") == digestOf("a", "bc") {
		t.Error("the digests are equal")
	}
}
