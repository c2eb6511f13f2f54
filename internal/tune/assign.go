package tune

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/descent/descent/internal/base/option"
	"github.com/descent/descent/internal/base/text"
	"github.com/descent/descent/internal/kernel/sample"
	"github.com/descent/descent/internal/matrix/block"
	"github.com/descent/descent/internal/problem"
)

// An assignment gives each row a fold. It is stratified: each class is spread as evenly
// as it can be while the rows of a group, and the copies of a row, stay together.
type assignment struct {
	// If userGroups is set, the rows' groups are the user's. Otherwise a row's group is
	// a key that it shares with its copies, or 0 if it has none.
	data       *block.Set
	userGroups bool

	folds   int
	seed    uint64
	classes []string // nil for numbers, which count as one class
	classOf func(label float64) int
	totals  []int // of the rows of each class

	groups map[uint64]*group // the first mostGroups
	order  []*group          // the same groups, in order of their first rows
}

// assign spreads rows over a given number of folds. For a regression, classes is nil.
func assign(rows *block.Set, classes []string, copies *copyFinder, folds int, seed uint64) (*assignment, error) {
	a := &assignment{
		data: rows, userGroups: rows.HasGroups(), folds: folds, seed: seed, classes: classes,
		classOf: func(float64) int { return 0 }, totals: make([]int, max(1, len(classes))),
	}
	if classes != nil {
		a.classOf = problem.ClassOf(classes, rows)
	}
	if err := a.countClasses(); err != nil {
		return nil, err
	}
	if !a.userGroups && copies == nil {
		return a, nil
	}
	if !a.userGroups {
		a.data = a.data.Regroup(func(b *block.Block, i, _ int) uint64 { return copies.candidateKey(b.Row(i)) })
	}
	a.countGroups(copies)
	switch {
	case !a.userGroups:
		a.releaseLookalikes(copies)
	case len(a.groups) < folds:
		return nil, option.Errorf("%s cannot fill %d folds; give fewer %s, but at least 2, or finer groups",
			text.Plural(len(a.groups), "group"), folds, option.Name("Search.Folds"))
	case copies != nil:
		a.joinGroups(copies)
	}
	a.placeGroups()
	return a, a.checkSpread()
}

func (a *assignment) countClasses() error {
	for _, b := range a.data.All() {
		for _, label := range b.Label {
			a.totals[a.classOf(label)]++
		}
	}
	for class, n := range a.totals {
		if n < a.folds && a.classes == nil {
			return fmt.Errorf("%s cannot fill %d folds", text.Plural(n, "row"), a.folds)
		} else if n < a.folds {
			return fmt.Errorf("class %s has %s, too few to put one in each of %d folds; give it more rows, or leave it out",
				text.Quote(a.classes[class]), text.Plural(n, "row"), a.folds)
		}
	}
	return nil
}

// count returns the rows of each class in each fold, and of each fold.
func (a *assignment) count() (loads [][]int, sizes []int) {
	loads = a.byClassAndFold()
	sizes = make([]int, a.folds)
	next := a.replay()
	for _, b := range a.data.All() {
		for i, label := range b.Label {
			if fold := next(b, i); fold != unplaced {
				loads[a.classOf(label)][fold]++
				sizes[fold]++
			}
		}
	}
	return loads, sizes
}

func (a *assignment) byClassAndFold() [][]int {
	table := make([][]int, len(a.totals))
	for class := range table {
		table[class] = make([]int, a.folds)
	}
	return table
}

// checkSpread makes sure that every fold has rows to hold out, and every class to learn from.
func (a *assignment) checkSpread() error {
	loads, sizes := a.count()
	for class, name := range a.classes {
		switch {
		case !slices.Contains(loads[class], a.totals[class]):
		case a.userGroups:
			return fmt.Errorf("class %s is in only one group, so it cannot be both learned and held out; give finer groups, or leave it out", text.Quote(name))
		default:
			return fmt.Errorf("the rows of class %s are all copies of one, so it cannot be both learned and held out; give it other rows, or leave it out", text.Quote(name))
		}
	}
	if slices.Contains(sizes, 0) {
		return option.Errorf("the rows that must stay together cannot fill %d folds; give fewer %s", a.folds, option.Name("Search.Folds"))
	}
	return nil
}

// replay returns a function that gives the fold of each row in turn. Every replay
// gives the same folds, so they need not be stored.
func (a *assignment) replay() func(b *block.Block, i int) int {
	random := rand.NewPCG(a.seed, 3)
	assigned := make([]int, len(a.totals)) // rows of each class so far
	turns := a.byClassAndFold()            // the folds of each class's present run of rows
	order := make([]int, a.folds)
	return func(b *block.Block, i int) int {
		if key, grouped := a.keyOf(b, i); grouped {
			g := a.groups[key]
			if g == nil {
				return int(sample.Mix(key+a.seed) % uint64(a.folds))
			} else if g.fold != alone {
				return g.root().fold
			}
		}
		// Each run of as many rows of a class as there are folds goes to them in a random order.
		class := a.classOf(b.Label[i])
		turn := assigned[class] % a.folds
		assigned[class]++
		if turn == 0 {
			for place := range order {
				order[place] = place
			}
			sample.Shuffle(random, order)
			for fold, place := range order {
				turns[class][place] = fold
			}
		}
		return turns[class][turn]
	}
}

func (a *assignment) divide(rows *block.Set, fold int) (training, heldOut *block.Set) {
	next, isHeldOut := a.replay(), make([]uint64, rows.Rows()/64+1)
	heldOut = rows.Filter(func(b *block.Block, i, row int) bool {
		if next(b, i) != fold {
			return false
		}
		isHeldOut[row/64] |= 1 << (row % 64)
		return true
	})
	return rows.Filter(func(_ *block.Block, _, row int) bool { return isHeldOut[row/64]>>(row%64)&1 == 0 }), heldOut
}
