package labels

import (
	"iter"

	"github.com/descent/descent/internal/base/option"
	"github.com/descent/descent/internal/matrix/block"
	"github.com/descent/descent/internal/read/cell"
)

// A Policy says when labels that are numbers are the names of classes, as 3.1 and
// 3.10 may be. Under the zero value they never are.
type Policy struct {
	// Named is a coding's NamedLabels.
	Named *bool
	// Learning lets the first rows set Named, given what is known of the Target.
	Learning bool
	Target   cell.Target
}

// spellings are the tokens of the labels whose value may not tell their class.
type spellings block.Written

func (s *spellings) add(row int, token []byte) {
	s.Text = append(s.Text, token...)
	s.Rows = append(s.Rows, row)
	s.Ends = append(s.Ends, len(s.Text))
}

// classNames yields the name of each row's class.
func (s *spellings) classNames(labels []float64) iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		next := 0
		start := 0
		for row, label := range labels {
			var name []byte
			isPlain := false
			if next < len(s.Rows) && s.Rows[next] == row {
				name, isPlain = cell.ClassName(s.Text[start:s.Ends[next]])
				start = s.Ends[next]
				next++
			}
			if !isPlain {
				name = []byte(block.NumberName(label))
			}
			if !yield(row, name) {
				return
			}
		}
	}
}

// keepApart recodes numeric labels as names, if the policy calls for that. Rows are
// passed on as they are read, so only the first ones can make that choice, and a
// later clash is an error.
func (f *File) keepApart(inexact *spellings, rows *block.Block, isFirst bool) error {
	p, hasSets := f.Policy, f.lists.count+f.bare.count > 0
	if hasSets {
		p.Named = &hasSets
	} else if p.Named == nil {
		return nil
	}
	if !*p.Named && p.Learning && inexact.Rows != nil {
		for row, name := range inexact.classNames(rows.Label) {
			if !f.watched.Watches(p.Target) {
				break
			}
			f.watched.Add(name, rows.Label[row], p.Target)
		}
		if isFirst {
			*p.Named = f.watched.MayNeedNames(p.Target)
		} else if f.watched.NeedNames(p.Target) {
			return option.Errorf("from here on, the labels %s and %s are one number, but the rows before were read as numbers.\n"+
				"If they are two classes, put a row of each first; if they are quantities, say %s",
				f.watched.Clash[0], f.watched.Clash[1], option.Set("Task", "regress"))
		}
	}
	if !*p.Named {
		rows.NoteLabels(block.Written(*inexact))
		return nil
	}
	for row, name := range inexact.classNames(rows.Label) {
		rows.Label[row] = f.code(name)
	}
	return nil
}
