package spark

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/descent/descent/dataset"
	"github.com/descent/descent/internal/base/text"
	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/internal/matrix/block"
	"github.com/descent/descent/internal/model"
)

// A census counts the indices and the labels of some rows.
type census struct {
	Rows, Skipped int
	// Uses is in order of index.
	Uses []use
	// Labels stops growing once it has more than there can be classes.
	Labels map[string]labelCount
	// Number and Word are examples of each kind of label.
	Number, Word string
	// Weight and Sum give the mean of numeric labels.
	Weight, Sum float64
}

type use struct {
	Index uint32
	Count int
}

type labelCount struct {
	Rows   int
	Weight float64
}

func newCensus() *census { return &census{Labels: map[string]labelCount{}} }

func (c *census) countLabel(name string, n labelCount) {
	if old, known := c.Labels[name]; known || len(c.Labels) <= model.MaxClasses {
		c.Labels[name] = labelCount{old.Rows + n.Rows, old.Weight + n.Weight}
	}
}

// add counts rows whose entries are indices.
func (c *census) add(data *dataset.Dataset, uses *counter) {
	set := block.Of(data)
	c.Rows, c.Skipped = c.Rows+set.Rows(), c.Skipped+data.Skipped()
	for _, b := range set.All() {
		for i, label := range b.Label {
			if weight := b.WeightOf(i); weight > 0 {
				c.countLabel(set.LabelName(label), labelCount{1, weight})
				c.Weight, c.Sum = c.Weight+weight, c.Sum+weight*label
			}
			uses.add(b, i)
		}
		if example := set.LabelName(b.Label[0]); set.LabelNames() == nil {
			c.Number = example
		} else {
			c.Word = example
		}
	}
}

// A counter counts small indices in a table, and the others in a map.
type counter struct {
	small []uint32
	large map[uint32]int
}

func (c *counter) add(b *block.Block, i int) {
	const smallIndices = 1 << 24
	x := b.Row(i)
	for k := range x.Len() {
		switch index, value := x.Entry(k); {
		case value == 0:
		case index >= smallIndices:
			c.large[uint32(index)]++
		default:
			if index >= len(c.small) {
				c.small = append(c.small, make([]uint32, 1+index-len(c.small))...)
			}
			c.small[index]++
		}
	}
}

func (c *counter) uses() (uses []use) {
	for index, n := range c.small {
		if n > 0 {
			uses = append(uses, use{uint32(index), int(n)})
		}
	}
	for _, index := range slices.Sorted(maps.Keys(c.large)) {
		uses = append(uses, use{index, c.large[index]})
	}
	return uses
}

func (c *census) merge(o *census) {
	if c.Labels == nil { // as gob leaves an empty map
		c.Labels = map[string]labelCount{}
	}
	c.Rows, c.Skipped, c.Weight, c.Sum = c.Rows+o.Rows, c.Skipped+o.Skipped, c.Weight+o.Weight, c.Sum+o.Sum
	c.Number, c.Word = cmp.Or(c.Number, o.Number), cmp.Or(c.Word, o.Word)
	merged, rest := make([]use, 0, max(len(c.Uses), len(o.Uses))), o.Uses
	for _, u := range c.Uses {
		for ; len(rest) > 0 && rest[0].Index <= u.Index; rest = rest[1:] {
			if rest[0].Index == u.Index {
				u.Count += rest[0].Count
			} else {
				merged = append(merged, rest[0])
			}
		}
		merged = append(merged, u)
	}
	c.Uses = slices.Concat(merged, rest)
	for _, name := range slices.Sorted(maps.Keys(o.Labels)) {
		c.countLabel(name, o.Labels[name])
	}
}

// indices returns those in use, the most used first. It leaves Uses in that order.
func (c *census) indices() []uint32 {
	slices.SortFunc(c.Uses, func(a, b use) int { return cmp.Or(b.Count-a.Count, int(a.Index)-int(b.Index)) })
	indices := make([]uint32, len(c.Uses))
	for j, u := range c.Uses {
		indices[j] = u.Index
	}
	return indices
}

// standIn returns a few rows with no features whose labels have the weights of the
// real ones. Fitting those settles the task, the classes and the penalty just as a
// local run would.
func (c *census) standIn(coding feature.Coding) (*dataset.Dataset, error) {
	var rows block.Builder
	var names []string
	switch {
	case c.Weight == 0:
		return nil, errNoRows
	case c.Number != "" && c.Word != "":
		return nil, fmt.Errorf("some labels are numbers, such as %s, and some are words, such as %s", c.Number, text.Quote(c.Word))
	case c.Word == "" && len(c.Labels) > model.MaxClasses: // as many, with the same mean
		for k := range model.MaxClasses + 1 {
			rows.EndRow(c.Sum/c.Weight+max(1, max(c.Sum, -c.Sum)/c.Weight)*float64(k-model.MaxClasses/2)/1024, c.Weight/(model.MaxClasses+1), k)
		}
	default:
		for _, name := range slices.Sorted(maps.Keys(c.Labels)) {
			label, _ := strconv.ParseFloat(name, 64)
			if c.Word != "" {
				label, names = float64(len(names)), append(names, name)
			}
			copies := min(c.Labels[name].Rows, 64) // enough to show that labels repeat
			for range copies {
				rows.EndRow(label, c.Labels[name].Weight/float64(copies), rows.Rows())
			}
		}
	}
	b := rows.Block(block.Shelf{})
	b.Place("label", 1)
	return block.Wrap[dataset.Dataset](block.NewSet([]*block.Block{b}, feature.NewSchema(nil, coding), names)), nil
}
