package fitting

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/descent/descent/dataset"
	"github.com/descent/descent/internal/matrix/block"
	"github.com/descent/descent/internal/problem"
	"github.com/descent/descent/loss"
)

// noisyLine returns rows with y = x plus normal noise, for x from 0 to 100.
func noisyLine(t *testing.T, noise float64) *block.Set {
	t.Helper()
	random := rand.New(rand.NewPCG(1, 1))
	var rows dataset.Builder
	for range 3000 {
		x := 100 * random.Float64()
		if err := rows.Add(x+noise*random.NormFloat64(), nil, []float64{x}); err != nil {
			t.Fatal(err)
		}
	}
	return block.Of(rows.Dataset())
}

func TestThePilotFindsTheNoise(t *testing.T) {
	const median, scale = 50, 37
	for noise, want := range map[float64]float64{0: leastNoiseShare, 1: noiseMultiple * 1.0 / scale, 20: 1} {
		got, err := noiseShare(t.Context(), noisyLine(t, noise), true, median, scale)
		if err != nil || math.Abs(got/want-1) > 0.1 {
			t.Errorf("noise %v: the share is %v, want %v (error %v)", noise, got, want, err)
		}
	}
}

func TestThePilotCanBeCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := New(ctx, noisyLine(t, 1), Options{Options: problem.Options{Loss: loss.Huber{}}}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
