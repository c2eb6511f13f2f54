package problem

import (
	"cmp"
	"math"

	"github.com/descent/descent/internal/base/option"
	"github.com/descent/descent/internal/base/text"
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/matrix/block"
	"github.com/descent/descent/internal/model"
	"github.com/descent/descent/internal/read/cell"
)

// This file poses the problems of very many labels, or of several to a row.

// defaultShrinkage is λ₁/λ on rows of length 1. It leaves a few weights in a hundred, and predicts no worse than none.
const defaultShrinkage = 0.05

func (s Source) isFastText() bool { return s.Coding.Table != nil && s.Coding.Table.IsFastText }

// hasManyLabels reports whether classes get the squared hinge and a small L1 term by default.
func (s Source) hasManyLabels(opts Options) bool {
	if s.Whole != nil {
		return s.Whole.hasManyLabels
	}
	return opts.Kernel == "" && s.Rows != nil && (s.Labels.AreSets || s.isFastText() || s.Labels.distinct() > model.MaxClasses)
}

// setLabels decides whether the classes are fitted by label.
func (p *Problem) setLabels(opts Options, s Source) error {
	p.MultiLabel = s.Labels.AreSets
	p.ByLabel = p.hasManyLabels && (p.MultiLabel || len(p.Classes) > 2 || s.Whole != nil && s.Whole.ByLabel)
	switch {
	case !p.ByLabel && (p.MultiLabel || len(p.Classes) > model.MaxClasses):
		return option.Invalid("several labels a row, or over %s classes, are not for a %s or for Spark", text.Count(model.MaxClasses), option.Name("Kernel"))
	case p.MultiLabel && opts.mentionsClasses():
		return option.Invalid("with several labels a row, none is positive or has a weight of its own; leave out %s and %s", option.Name("Positive"), option.Name("ClassWeights"))
	case p.ByLabel && (opts.IsHardMargin() || opts.IsConstant()):
		return option.Invalid("%s must be above 0 and below infinity for many labels", option.Name("C"))
	}
	return nil
}

// shrinkage returns the default λ₁/λ.
func (s Source) shrinkage() float64 {
	if s.Whole != nil {
		return s.Whole.shrinkage
	}
	squares := 0.0
	for _, b := range s.Rows.All() {
		for i := range b.Len() {
			squares += b.WeightOf(i) * kernel.SquaredNorm(b.Row(i))
		}
	}
	return defaultShrinkage / cmp.Or(math.Sqrt(squares/s.Labels.Weight), 1)
}

// SetL2 changes λ, and any default λ₁ with it.
func (p *Problem) SetL2(lambda float64) {
	if p.L2 = lambda; p.shrinkage > 0 {
		p.L1 = p.shrinkage * lambda
	}
}

// Members returns, for each class, the places of the rows that have it, and the labels by which they do.
func Members(classes []string, rows *block.Set) (places [][]int32, labels [][]float64) {
	classOf, known := make(map[string]int, len(classes)), map[float64][]int{}
	for class, name := range classes {
		classOf[name] = class
	}
	places, labels = make([][]int32, len(classes)), make([][]float64, len(classes))
	row := int32(0)
	for _, b := range rows.All() {
		for _, label := range b.Label {
			own, isKnown := known[label]
			if !isKnown {
				for name := range cell.Labels(rows.LabelName(label)) {
					own, labels[classOf[name]] = append(own, classOf[name]), append(labels[classOf[name]], label)
				}
				known[label] = own
			}
			for _, class := range own {
				places[class] = append(places[class], row)
			}
			row++
		}
	}
	return places, labels
}
