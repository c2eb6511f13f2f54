package spark

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/descent/descent/internal/read/cell"
	"github.com/descent/descent/internal/read/delimited"
	"github.com/descent/descent/internal/read/folder"
	"github.com/descent/descent/internal/read/format"
	"github.com/descent/descent/internal/read/jsonl"
	"github.com/descent/descent/internal/read/records"
	"github.com/descent/descent/internal/read/survey"
	"github.com/descent/descent/internal/read/table"
)

// This file takes the steps by which a local run learns how to read its files, with a round for each.

var errNoRows = errors.New("the input has no rows to train on")

// learnCoding finds the input's format, which is that of its first file, and any table's columns.
func (d *driver) learnCoding(ctx context.Context) error {
	a, err := d.shareAndAsk(ctx, findFormat)
	if err != nil {
		return d.mentionGzip(ctx, err)
	} else if a.Notes == nil {
		return errNoRows
	}
	d.setup.IsTable = format.IsTable(a.Notes[0].Format)
	switch a.Notes[0].Format {
	case format.VW, format.FastText:
		return fmt.Errorf("on Spark the input must be a table or LIBSVM, and this is %s", strings.ToUpper(a.Notes[0].Format))
	case format.LIBSVM:
		var labels cell.NumericLabels
		target := d.setup.Read.Choices().Labels
		for _, n := range a.Notes {
			labels.Merge(&n.Labels, target)
		}
		d.setup.Coding.NamedLabels = labels.MayNeedNames(target)
		return nil
	case format.JSONL:
		if err := d.findKeys(ctx); err != nil {
			return err
		}
	}
	return d.learnColumns(ctx)
}

func (d *driver) findKeys(ctx context.Context) error {
	a, err := d.shareAndAsk(ctx, findKeys)
	if err != nil {
		return err
	}
	var keys jsonl.Keys
	for _, n := range a.Notes {
		keys.Add(n.Keys...)
	}
	d.setup.Keys = keys.List()
	return nil
}

func (d *driver) learnColumns(ctx context.Context) error {
	a, err := d.shareAndAsk(ctx, guessColumns)
	if err != nil {
		return err
	} else if a.Plan == nil {
		return errNoRows
	}
	plan := &survey.Plan{}
	if err := json.Unmarshal(a.Plan, plan); err != nil {
		return err
	}
	d.setup.Like = plan.Surveyed()
	if err := d.checkParts(ctx); err != nil {
		return err
	}
	for d.setup.Plan = plan; d.setup.Plan != nil; {
		if a, err = d.shareAndAsk(ctx, surveyColumns); err != nil {
			return err
		} else if a.Survey == nil {
			return errNoRows
		} else if !plan.Revise(a.Survey) {
			d.setup.Plan = nil
		}
	}
	if err := d.checkAlike(a.Notes); err != nil {
		return err
	}
	if d.setup.Coding, err = table.Finish(plan, a.Survey, "the input"); err == nil {
		d.setup.Coding.Table.Notation = a.Notes[0].Notation
	}
	return err
}

// checkParts returns an obstacle if some file's parts would not give the rows that the whole of it does.
func (d *driver) checkParts(ctx context.Context) error {
	if !slices.ContainsFunc(d.setup.Files, func(f file) bool { return f.HeadSize > 0 }) {
		return nil
	}
	a, err := d.shareAndAsk(ctx, tallyParts)
	if err != nil {
		return err
	}
	tallies := make([]*delimited.Tally, len(d.setup.Files))
	for _, n := range a.Notes {
		if tallies[n.File] == nil {
			tallies[n.File] = n.Tally
		} else if n.Tally != nil {
			tallies[n.File].Merge(n.Tally)
		}
	}
	for k, tally := range tallies {
		if tally != nil && tally.Obstacle() != "" {
			return obstacle{d.setup.Files[k].Path, tally.Obstacle()}
		}
	}
	return nil
}

// checkAlike takes a survey's notes. A file's parts must agree on their notation, and a folder's files on their columns.
func (d *driver) checkAlike(notes []note) error {
	firstInFolder := map[string]note{}
	notations := map[int]records.Notation{}
	for _, n := range notes {
		f := d.setup.Files[n.File]
		if notation, known := notations[n.File]; known && notation != n.Notation {
			return obstacle{f.Path, "numbers or dates whose notation only some of its parts show (--decimal and --date-order state it)"}
		}
		notations[n.File] = n.Notation
		first, known := firstInFolder[f.Folder]
		if !known {
			firstInFolder[f.Folder] = n
		}
		if !known || f.Folder == "" || n.Format == format.JSONL {
			continue
		}
		if err := folder.CheckAlike(d.layoutOf(first), d.layoutOf(n)); err != nil {
			return err
		}
	}
	return nil
}

func (d *driver) layoutOf(n note) *records.Layout {
	return &records.Layout{File: displayName(d.setup.Files[n.File].Path), Names: n.Names}
}
