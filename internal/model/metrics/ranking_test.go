package metrics

import (
	"math"
	"math/rand/v2"
	"testing"
)

// With negatives at the even places and positives at the odd, the k-th positive
// beats k of the n negatives, so the AUC is (n + 1)/2n.
func TestAUCInBoundedMemory(t *testing.T) {
	for n, within := range map[int]float64{1000: 1e-12, 300_000: 1e-5} {
		var r Ranking
		for _, place := range rand.New(rand.NewPCG(1, 1)).Perm(2 * n) {
			r.Add(float64(place-n)/7, place%2 == 1, 1)
		}
		if got, want := r.auc(), float64(n+1)/float64(2*n); math.Abs(got-want) > within || len(r.levels) > mostLevels {
			t.Errorf("got %v in %d levels, want %v", got, len(r.levels), want)
		}
	}
}
