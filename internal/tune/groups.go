package tune

import (
	"cmp"
	"math/rand/v2"
	"slices"

	"github.com/descent/descent/internal/kernel/sample"
	"github.com/descent/descent/internal/matrix/block"
)

// mostGroups is how many groups are placed one by one. Any more go by their hashes, which takes no memory, and among
// mostGroups is nearly as even.
const mostGroups = 1 << 15

// A group is rows that share a fold.
type group struct {
	rows    int
	byClass []classCount
	label   float64 // of its first row
	mixed   bool    // whether others have other labels
	rarity  rarity  // of its rows, if they are equal

	fold   int    // or alone, or unplaced
	joined *group // the group that it has been merged into, because they share copies of a row
}

type classCount struct{ class, rows int }

// These stand for the fold of a group that has none.
const (
	alone    = -1 // its rows are assigned one at a time after all
	unplaced = -2
)

func (g *group) add(more classCount) {
	g.rows += more.rows
	for at := range g.byClass {
		if g.byClass[at].class == more.class {
			g.byClass[at].rows += more.rows
			return
		}
	}
	g.byClass = append(g.byClass, more)
}

func (g *group) root() *group {
	for g.joined != nil {
		g = g.joined
	}
	return g
}

func (a *assignment) keyOf(b *block.Block, i int) (key uint64, grouped bool) {
	if b.Group == nil {
		return 0, false
	}
	return b.Group[i], a.userGroups || b.Group[i] != 0
}

func (a *assignment) countGroups(copies *copyFinder) {
	a.groups = map[uint64]*group{}
	for _, b := range a.data.All() {
		for i, label := range b.Label {
			key, grouped := a.keyOf(b, i)
			if !grouped {
				continue
			}
			g := a.groups[key]
			if g == nil && len(a.groups) < mostGroups {
				g = &group{label: label}
				if !a.userGroups {
					g.rarity = copies.rarityOf(b.Row(i))
				}
				a.groups[key] = g
				a.order = append(a.order, g)
			}
			if g != nil {
				g.add(classCount{a.classOf(label), 1})
				g.mixed = g.mixed || label != g.label
			}
		}
	}
}

// releaseLookalikes breaks up the groups whose rows are not copies after all. Columns that
// depend on each other repeat more often than their frequencies say, but then the
// labels differ, or the rows are too many.
func (a *assignment) releaseLookalikes(copies *copyFinder) {
	foldSize := a.data.Rows() / a.folds
	for _, g := range a.order {
		isLookalike := g.mixed
		if copies.ignored != nil { // nearly all such rows agree in their labels, and a slip should not part the rest
			isLookalike = g.rows > mostNearCopies
		}
		if g.rows == 1 || isLookalike || g.rows > foldSize || !copies.areCopies(g.rarity, g.rows) {
			g.fold = alone
		}
	}
}

// joinGroups joins the groups that have copies of one row, as far as a fold can hold them.
func (a *assignment) joinGroups(copies *copyFinder) {
	type labelled struct {
		row   uint64
		label float64
	}
	first := map[labelled]*group{} // the first group that had each row
	foldSize := a.data.Rows() / a.folds
	for _, b := range a.data.All() {
		for i, label := range b.Label {
			key, grouped := a.keyOf(b, i)
			g := a.groups[key]
			row := labelled{copies.key(b.Row(i)), label}
			if !grouped || g == nil || row.row == 0 {
				continue
			}
			if other := first[row]; other != nil {
				join(other.root(), g.root(), foldSize)
			} else if len(first) < mostGroups {
				first[row] = g
			}
		}
	}
}

func join(a, b *group, mostRows int) {
	if a == b || a.rows+b.rows > mostRows {
		return
	}
	if a.rows < b.rows { // which keeps the way to the root short
		a, b = b, a
	}
	for _, count := range b.byClass {
		a.add(count)
	}
	b.joined = a
}

// placeGroups puts each group, the largest first, where it adds least to the sum of
// the squares of the folds' shares of each class.
func (a *assignment) placeGroups() {
	groups := slices.DeleteFunc(slices.Clone(a.order), func(g *group) bool { return g.fold == alone || g.joined != nil })
	sample.Shuffle(rand.NewPCG(a.seed, 4), groups)
	slices.SortStableFunc(groups, func(a, b *group) int { return cmp.Compare(b.rows, a.rows) })
	for _, g := range groups {
		g.fold = unplaced
	}
	loads, sizes := a.count()
	for _, g := range groups {
		least := 0.0
		for fold := range a.folds {
			cost := 0.0
			for _, c := range g.byClass {
				total := float64(a.totals[c.class])
				cost += float64(c.rows) / total * float64(loads[c.class][fold]) / total
			}
			if fold == 0 || cost < least || cost == least && sizes[fold] < sizes[g.fold] {
				g.fold = fold
				least = cost
			}
		}
		sizes[g.fold] += g.rows
		for _, c := range g.byClass {
			loads[c.class][g.fold] += c.rows
		}
	}
}
