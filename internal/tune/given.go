package tune

import (
	"context"
	"slices"

	"github.com/descent/descent/internal/base/option"
	"github.com/descent/descent/internal/fitting"
	"github.com/descent/descent/internal/matrix/block"
	"github.com/descent/descent/spec"
)

// givenFolds are the user's own. Each marks its training rows, and its held-out ones.
type givenFolds [][2][]bool

func givenSplit(ctx context.Context, whole *fitting.Job, splits []spec.Split) (*split, error) {
	folds := make(givenFolds, len(splits))
	for k, fold := range splits {
		for side, rows := range [][]int{fold.Training, fold.HeldOut} {
			if len(rows) == 0 || slices.Min(rows) < 0 || slices.Max(rows) >= whole.GivenRows() {
				return nil, option.Invalid("fold %d of %s must learn from some rows and test on some, at places from 0 to %d", k, option.Name("Splits"), whole.GivenRows()-1)
			}
			folds[k][side] = make([]bool, whole.GivenRows())
			for _, row := range rows {
				folds[k][side][row] = true
			}
		}
	}
	s := &split{whole: whole, kind: spec.GivenSplit, rows: whole.Given(), divider: folds}
	return s, s.makeFolds(ctx, len(folds))
}

func (g givenFolds) divide(rows *block.Set, fold int) (training, heldOut *block.Set) {
	side := func(has []bool) *block.Set {
		return rows.Filter(func(b *block.Block, i, row int) bool { return has[row] && b.WeightOf(i) > 0 })
	}
	return side(g[fold][0]), side(g[fold][1])
}
