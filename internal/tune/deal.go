package tune

import (
	"math/rand/v2"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/descent/descent/internal/kernel/sample"
	"github.com/descent/descent/internal/matrix/block"
)

// A dealer divides rows that stand for several. Each of those goes to a fold at random, as it would from the whole table.
type dealer struct {
	folds int
	seed  uint64
}

func (d dealer) divide(rows *block.Set, fold int) (training, heldOut *block.Set) {
	isLeft := func(b *block.Block, i, _ int) bool { return b.FrequencyOf(i) > 0 }
	training = rows.Recount(func(b *block.Block, i, row int) float64 {
		return b.FrequencyOf(i) - d.dealt(b.FrequencyOf(i), row, fold)
	})
	heldOut = rows.Recount(func(b *block.Block, i, row int) float64 { return d.dealt(b.FrequencyOf(i), row, fold) })
	return training.Filter(isLeft), heldOut.Filter(isLeft)
}

// dealt returns how many of a row's count go to a fold. It draws the multinomial one fold at a time.
func (d dealer) dealt(count float64, row, fold int) (dealt float64) {
	random := rand.NewPCG(d.seed, sample.Mix(uint64(row)))
	for k := range fold + 1 {
		if count -= dealt; count == 0 || k == d.folds-1 {
			dealt = count
		} else {
			dealt = distuv.Binomial{N: count, P: 1 / float64(d.folds-k), Src: random}.Rand()
		}
	}
	return dealt
}
