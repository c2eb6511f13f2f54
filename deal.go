package descent

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/descent/descent/internal/base/text"
	"github.com/descent/descent/internal/kernel/sample"
	"github.com/descent/descent/internal/matrix/block"
)

// A deal gives each row a fold. Each class is spread as evenly as it can be while
// the rows of a group, and the copies of a row, stay together.
type deal struct {
	// data's Group is the user's if named, and else the key of each row's copies, or 0.
	data  *block.Set
	named bool

	folds   int
	seed    uint64
	classes []string // nil for numbers, which count as one class
	classOf func(label float64) int
	totals  []int // of the rows of each class

	groups map[uint64]*group // the first mostGroups
	order  []*group          // the same, as they came
}

// mostGroups is how many groups are placed one by one. Any more go by their
// hashes, which takes no memory, and among so many is nearly as even.
const mostGroups = 1 << 15

// A group is rows that share a fold.
type group struct {
	rows    int
	byClass []classCount
	label   float64 // of its first row
	mixed   bool    // whether others have other labels

	fold   int    // or alone
	joined *group // which it goes with, if a row of each are copies
}

type classCount struct{ class, rows int }

// The folds of a group that has none.
const (
	alone    = -1 // its rows are dealt one at a time after all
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

func isGrouped(data *block.Set) bool {
	return slices.ContainsFunc(data.Blocks(), func(b *block.Block) bool { return b.Group != nil })
}

func (j *job) newDeal(folds int) (*deal, error) {
	d := &deal{
		data: j.data, named: isGrouped(j.data), folds: folds, seed: j.Seed, classes: j.classes,
		classOf: func(float64) int { return 0 }, totals: make([]int, max(1, len(j.classes))),
	}
	if j.classes != nil {
		place := j.place()
		d.classOf = func(label float64) int { return int(place(label)) }
	}
	if err := d.countClasses(); err != nil {
		return nil, err
	}
	copies := findCopies(d.data)
	if !d.named && copies == nil {
		return d, nil
	}
	if !d.named {
		d.data = d.data.Regroup(func(b *block.Block, i, _ int) uint64 { return copies.key(b.Row(i)) })
	}
	d.countGroups()
	switch {
	case !d.named:
		d.releaseLookalikes()
	case len(d.groups) < folds:
		return nil, fmt.Errorf("%s cannot fill %d folds; give fewer --folds, but at least 2, or finer groups", text.Plural(len(d.groups), "group"), folds)
	case copies != nil:
		d.joinGroups(copies)
	}
	d.placeGroups()
	return d, d.checkSpread()
}

func (d *deal) countClasses() error {
	for _, b := range d.data.All() {
		for _, label := range b.Label {
			d.totals[d.classOf(label)]++
		}
	}
	for class, n := range d.totals {
		if n < d.folds && d.classes == nil {
			return fmt.Errorf("%s cannot fill %d folds", text.Plural(n, "row"), d.folds)
		} else if n < d.folds {
			return fmt.Errorf("class %s has %s, too few to put one in each of %d folds; give it more rows, or leave it out",
				text.Quote(d.classes[class]), text.Plural(n, "row"), d.folds)
		}
	}
	return nil
}

func (d *deal) keyOf(b *block.Block, i int) (key uint64, grouped bool) {
	if b.Group == nil {
		return 0, false
	}
	return b.Group[i], d.named || b.Group[i] != 0
}

func (d *deal) countGroups() {
	d.groups = map[uint64]*group{}
	for _, b := range d.data.All() {
		for i, label := range b.Label {
			key, grouped := d.keyOf(b, i)
			if !grouped {
				continue
			}
			g := d.groups[key]
			if g == nil && len(d.groups) < mostGroups {
				g = &group{label: label}
				d.groups[key] = g
				d.order = append(d.order, g)
			}
			if g != nil {
				g.add(classCount{d.classOf(label), 1})
				g.mixed = g.mixed || label != g.label
			}
		}
	}
}

// releaseLookalikes lets go of the rows that are not copies after all. Columns that
// depend on each other repeat more often than their frequencies say, but then the
// labels differ, or the rows are more than a fold could hold.
func (d *deal) releaseLookalikes() {
	foldSize := d.data.Rows() / d.folds
	for _, g := range d.order {
		if g.rows == 1 || g.mixed || g.rows > foldSize {
			g.fold = alone
		}
	}
}

// joinGroups joins the groups that have copies of one row, as far as a fold can hold them.
func (d *deal) joinGroups(copies *copyFinder) {
	type labelled struct {
		row   uint64
		label float64
	}
	first, foldSize := map[labelled]*group{}, d.data.Rows()/d.folds
	for _, b := range d.data.All() {
		for i, label := range b.Label {
			key, grouped := d.keyOf(b, i)
			g, row := d.groups[key], labelled{copies.key(b.Row(i)), label}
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
func (d *deal) placeGroups() {
	groups := slices.DeleteFunc(slices.Clone(d.order), func(g *group) bool { return g.fold == alone || g.joined != nil })
	sample.Shuffle(rand.NewPCG(d.seed, 4), groups)
	slices.SortStableFunc(groups, func(a, b *group) int { return cmp.Compare(b.rows, a.rows) })
	for _, g := range groups {
		g.fold = unplaced
	}
	loads, sizes := d.count()
	for _, g := range groups {
		least := 0.0
		for fold := range d.folds {
			cost := 0.0
			for _, c := range g.byClass {
				total := float64(d.totals[c.class])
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

// count returns the rows of each class in each fold, and of each fold.
func (d *deal) count() (loads [][]int, sizes []int) {
	loads, sizes = d.byClassAndFold(), make([]int, d.folds)
	next := d.dealer()
	for _, b := range d.data.All() {
		for i, label := range b.Label {
			if fold := next(b, i); fold != unplaced {
				loads[d.classOf(label)][fold]++
				sizes[fold]++
			}
		}
	}
	return loads, sizes
}

func (d *deal) byClassAndFold() [][]int {
	table := make([][]int, len(d.totals))
	for class := range table {
		table[class] = make([]int, d.folds)
	}
	return table
}

// checkSpread makes sure that every fold has rows to hold out, and every class to learn from.
func (d *deal) checkSpread() error {
	loads, sizes := d.count()
	for class, name := range d.classes {
		switch {
		case !slices.Contains(loads[class], d.totals[class]):
		case d.named:
			return fmt.Errorf("class %s is in only one group, so it cannot be both learned and held out; give finer groups, or leave it out", text.Quote(name))
		default:
			return fmt.Errorf("the rows of class %s are all copies of one, so it cannot be both learned and held out; give it other rows, or leave it out", text.Quote(name))
		}
	}
	if slices.Contains(sizes, 0) {
		return fmt.Errorf("the rows that must stay together cannot fill %d folds; give fewer --folds", d.folds)
	}
	return nil
}

// dealer returns a function that gives the fold of each row in turn. Every dealer
// gives the same, which spares a record of them.
func (d *deal) dealer() func(b *block.Block, i int) int {
	random, dealt, turns := rand.NewPCG(d.seed, 3), make([]int, len(d.totals)), d.byClassAndFold()
	order := make([]int, d.folds)
	return func(b *block.Block, i int) int {
		if key, grouped := d.keyOf(b, i); grouped {
			g := d.groups[key]
			if g == nil {
				return int(mix(key+d.seed) % uint64(d.folds))
			} else if g.fold != alone {
				return g.root().fold
			}
		}
		// Each run of as many rows of a class as there are folds goes to them in a random order.
		class := d.classOf(b.Label[i])
		turn := dealt[class] % d.folds
		dealt[class]++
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

// rows returns those that a fold holds out, or else all the others.
func (d *deal) rows(fold int, heldOut bool) *block.Set {
	next := d.dealer()
	return d.data.Filter(func(b *block.Block, i, _ int) bool { return (next(b, i) == fold) == heldOut })
}
