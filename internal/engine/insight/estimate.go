package insight

import (
	"math"

	"example.com/capline/pkg/api"
)

// z95 is how many standard deviations hold 95% of a normal distribution.
const z95 = 1.96

// sampleSum adds up a sample that was drawn user by user. A user's identities
// are drawn together and mostly share a fate, so the spread follows the squares
// of users' counts. Taking identities as independent would make the margin too narrow.
type sampleSum struct{ sum, squares int64 }

// addUser adds the number of one user's identities that are counted.
func (s *sampleSum) addUser(n int64) { s.sum, s.squares = s.sum+n, s.squares+n*n }

// weight is how many identities come at a time.
func (s sampleSum) weight() float64 {
	if s.sum == 0 {
		return 1
	}
	return float64(s.squares) / float64(s.sum)
}

// estimate scales a sample up, in which each user was with the given chance.
// everyone is the sum of all of the sample's identities.
//
// The margin is the wider side of the score interval for a count of rare
// events. Unlike the usual standard error it stays honest near zero: finding
// nobody in a sample does not show that there is nobody.
func (s sampleSum) estimate(chance float64, everyone sampleSum) api.Estimate {
	// A few users say little about how many identities the unseen ones have.
	const few = 30
	weight := s.weight()
	if float64(s.sum)/weight < few {
		weight = max(weight, everyone.weight())
	}
	step := z95 * z95 * (1 - chance) * weight
	margin := step/2 + math.Sqrt(step*float64(s.sum)+step*step/4)
	return api.Estimate{Value: int64(math.Round(float64(s.sum) / chance)), Margin: int64(math.Ceil(margin / chance))}
}
