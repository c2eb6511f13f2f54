package table

import (
	"context"
	"fmt"

	"github.com/descent/descent/internal/base/text"
	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/internal/read/cell"
	"github.com/descent/descent/internal/read/records"
	"github.com/descent/descent/internal/read/survey"
)

// Guess returns the plan that a file's first rows suggest, and their survey under it.
func Guess(file File, choices survey.Choices, mostRows int) (*survey.Plan, *survey.Survey, error) {
	plan, err := survey.NewPlan(file.Layout(), choices)
	if err != nil {
		return nil, nil, err
	}
	places, err := plan.Surveyed().Bind(file.Layout(), trainingNeeds)
	if err != nil {
		return nil, nil, err
	}
	sample := file.Sample()
	if plan.LookForLabelLists(sample, places[plan.Table.Target]); plan.Table.LabelSeparator != "" && choices.Labels == cell.NumberTarget {
		return nil, nil, fmt.Errorf("the target of %s has labels, and a regression needs one number", file.Layout().File)
	}
	sample.Conventions = file.Conventions
	sample.Lines = sample.Lines[:min(sample.Len(), mostRows)]
	for {
		s := &survey.Survey{}
		_ = s.Add(plan, sample, places) // a later pass will report the fault, with its line
		if again := plan.Revise(s); !again || !choices.Unending {
			return plan, s, nil
		}
	}
}

var trainingNeeds = feature.Needs{Target: true, Weight: true}

// Learn surveys the whole of some files until the plan holds, and returns their coding.
func Learn(ctx context.Context, plan *survey.Plan, files []File) (feature.Coding, error) {
	for {
		whole := &survey.Survey{}
		for _, file := range files {
			if err := Survey(ctx, plan, file, whole); err != nil {
				return feature.Coding{}, err
			}
		}
		if !plan.Revise(whole) {
			return Finish(plan, whole, files[0].Layout().File)
		}
	}
}

// Finish returns the coding for a plan that holds.
func Finish(plan *survey.Plan, whole *survey.Survey, file string) (feature.Coding, error) {
	if t := plan.Table; whole.Rows == 0 && whole.Columns != nil && whole.Columns[t.Target].Evidence.Missing > 0 {
		return feature.Coding{}, fmt.Errorf("%s has no row with a value in the target column, %s", file, text.Quote(t.Columns[t.Target].Name))
	} else if whole.Rows == 0 {
		return feature.Coding{}, fmt.Errorf("%s has no rows of data to train on", file)
	}
	return plan.Coding(whole)
}

// Survey adds a file to a survey.
func Survey(ctx context.Context, plan *survey.Plan, file File, whole *survey.Survey) error {
	places, err := plan.Surveyed().Bind(file.Layout(), trainingNeeds)
	if err != nil {
		return err
	}
	return file.Each(ctx, file.Layout().Wanted(places), func() records.Worker {
		return &surveyor{plan: plan, file: file, places: places, whole: whole}
	})
}

type surveyor struct {
	plan   *survey.Plan
	file   File
	places []int
	part   survey.Survey
	whole  *survey.Survey
}

func (s *surveyor) Work(b *records.Batch) error {
	s.part.Reset()
	b.Conventions = s.file.Conventions
	return s.part.Add(s.plan, b, s.places)
}

func (s *surveyor) Deliver(int) error {
	if err := s.whole.Merge(s.plan, &s.part); err != nil {
		return fmt.Errorf("%s: %w", s.file.Layout().File, err)
	}
	return s.whole.Afford(s.file.Store)
}
