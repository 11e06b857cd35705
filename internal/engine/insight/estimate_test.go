package insight

import (
	"math/rand/v2"
	"testing"
)

func TestTheMarginAllowsForIdentitiesThatComeTogetherAndForRareEffects(t *testing.T) {
	const users, draws, chance = 4000, 600, 0.05
	random := rand.New(rand.NewPCG(1, 2))
	for _, affected := range []int{2, 10, 40, 300, users} {
		for _, most := range []int{1, 3, 8} {
			sizes, truth := make([]int64, users), int64(0)
			for user := range sizes {
				if sizes[user] = 1 + random.Int64N(int64(most)); user < affected {
					truth += sizes[user]
				}
			}
			missed := 0
			for range draws {
				var counted, everyone sampleSum
				for user, size := range sizes {
					if random.Float64() >= chance {
						continue
					}
					if everyone.addUser(size); user < affected {
						counted.addUser(size)
					}
				}
				if e := counted.estimate(chance, everyone); max(e.Value-truth, truth-e.Value) > e.Margin {
					missed++
				}
			}
			// With everyone affected, a margin that never misses is too wide to be the 95% one.
			if missed > draws*7/100 || affected == users && missed < draws/100 {
				t.Errorf("%d affected users of up to %d identities: missed %d times in %d", affected, most, missed, draws)
			}
		}
	}
}
