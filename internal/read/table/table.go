// Package table turns the records of a table, in any format, into rows.
package table

import (
	"cmp"
	"context"
	"math"

	"github.com/zeebo/xxh3"

	"github.com/descent/descent/internal/base/spill"
	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/internal/matrix/block"
	"github.com/descent/descent/internal/read/cell"
	"github.com/descent/descent/internal/read/fault"
	"github.com/descent/descent/internal/read/format"
	"github.com/descent/descent/internal/read/records"
)

// A File is an open table, with the way that it writes numbers and dates.
type File struct {
	records.Source
	Conventions *records.Conventions
	Store       *spill.Store
}

// A Reader reads one data set, from one file or several in turn.
type Reader struct {
	format.Settings
	Coding *feature.Coding
	// Training needs the column of weights, and adds new products to the coding.
	Training bool
	// Keep names the columns whose cells go into the notes.
	Keep []string
	// KeepsSpaces leaves those cells their outer spaces.
	KeepsSpaces bool

	// leftOut is what a file has before its rows, until a piece tells of it.
	leftOut    records.LeftOut
	labelNames []string
	newLabels  map[string]float64 // those that the coding lacks, folded
	// digitClasses has the classes that are in plain digits, by cell.ClassName.
	digitClasses map[string]uint32
}

// Needs returns the columns that a file must have besides the features.
func (r *Reader) Needs() feature.Needs {
	return feature.Needs{Target: !r.Unlabelled, Weight: r.Training}
}

// Read passes a file's rows to the sink.
func (r *Reader) Read(ctx context.Context, file File) error {
	t := r.Coding.Table
	places, err := t.Bind(file.Layout(), r.Needs())
	if err != nil {
		return err
	}
	for at := range places {
		if r.Unlabelled && t.IsWeight(at) {
			places[at] = -1
		}
	}
	kept := make([]int, len(r.Keep))
	finder := records.NewFinder(file.Layout())
	for k, name := range r.Keep {
		if kept[k], err = finder.One(name); err != nil {
			return err
		}
	}
	if classes := t.Columns[t.Target].Categories; classes != nil && r.labelNames == nil && !r.Unlabelled {
		r.labelNames = make([]string, classes.Len())
		r.newLabels = map[string]float64{}
		r.digitClasses = map[string]uint32{}
		for class := range uint32(classes.Len()) {
			if r.labelNames[class] = classes.Name(class); t.LabelSeparator != "" {
				r.newLabels[classes.Name(class)] = float64(class)
			}
			if name, isPlain := cell.ClassName(classes.Names.Name(class)); isPlain {
				r.digitClasses[string(name)] = class
			}
		}
	}
	r.leftOut = file.Layout().LeftOut
	empty := r.newEmptyRows(file, places, kept)
	err = file.Each(ctx, file.Layout().Wanted(append(kept, places...)), func() records.Worker {
		return &worker{
			Reader: r, file: file, places: places, kept: kept, empty: empty,
			encoder: feature.NewEncoder(feature.NewNamer(r.Coding, r.Training), places),
		}
	})
	if err != nil || empty == nil {
		return err
	}
	return empty.end()
}

type worker struct {
	*Reader
	file         File
	places, kept []int
	encoder      *feature.Encoder

	empty *emptyRows // nil if they are all ignored

	batch        *records.Batch
	nextRow      int
	lastEmpty    []uint32 // the lines of the empty rows that end the batch
	rows         block.Builder
	piece        format.Piece
	newLabelRows []newLabelRow
	folded       []byte // scratch
}

// A newLabelRow is a row whose label is none of the coding's classes.
type newLabelRow struct {
	row int
	// key is the same for every spelling of the name.
	name, key string
}

// newLabel returns that of the open row.
func (w *worker) newLabel(label []byte) newLabelRow {
	if t := w.Coding.Table; t.LabelSeparator != "" {
		name := t.NameOfLabels(label)
		return newLabelRow{w.rows.Rows(), name, name}
	}
	name, isPlain := cell.ClassName(label)
	if isPlain {
		return newLabelRow{w.rows.Rows(), string(name), string(name)}
	}
	return newLabelRow{w.rows.Rows(), string(name), string(cell.Fold(nil, name))}
}

func (w *worker) Work(b *records.Batch) error {
	b.Conventions = w.file.Conventions
	w.batch, w.nextRow = b, 0
	w.lastEmpty = append(w.lastEmpty[:0], b.Empty...)
	err := w.fill()
	if w.empty == nil {
		w.piece.Notes.Empty = len(b.Empty)
	}
	w.piece.Notes.LeftOut.Add(b.LeftOut)
	return err
}

// fill makes a piece of the batch's next rows. That is all of them, unless memory is short
// and crosses or expansions make them long.
func (w *worker) fill() (err error) {
	// An entry is held in several forms, by each of several workers, beside the model or the rows.
	const bytesPerEntry, fewestEntries = 512, 1 << 15
	mostEntries := max(fewestEntries, w.file.Store.Room()/bytesPerEntry)
	if t := w.Coding.Table; t.Crosses == nil && t.Expansion.IsZero() {
		mostEntries = math.MaxInt64
	}
	b := w.batch
	w.piece = format.Piece{}
	w.newLabelRows = w.newLabelRows[:0]
	for ; w.nextRow < b.Len() && err == nil && int64(len(w.rows.Index)) < mostEntries; w.nextRow++ {
		if err = w.addEmptyBefore(b.Lines[w.nextRow]); err == nil {
			err = w.add(b, w.nextRow)
		}
	}
	if err != nil {
		w.nextRow = b.Len()
	}
	w.rows.DiscardRow()
	if !w.encoder.Provisional() {
		w.piece.Raw = w.Sink.Pack(&w.rows)
	}
	return err
}

func (w *worker) add(b *records.Batch, row int) error {
	notes := &w.piece.Notes
	label, known, err := w.label(b, row)
	if err != nil {
		return err
	} else if math.IsNaN(label) {
		notes.Skipped++
		return nil
	}
	weight, frequency, err := w.Coding.Table.ReadWeight(b, row, w.places)
	if err != nil {
		return err
	}
	if isLeftOut, err := w.setOffset(b, row, label); isLeftOut || err != nil {
		return err
	}
	if w.KeepsHashedNames {
		w.encoder.TakeHashedNames()
	}
	oddities, err := w.encoder.Encode(&w.rows.Entries, b, row)
	if err != nil {
		return err
	}
	if w.KeepsHashedNames {
		notes.HashedNames = append(notes.HashedNames, w.encoder.TakeHashedNames())
	}
	if len(oddities) > 0 && weight > 0 {
		notes.AddOddities(oddities, b, row)
	}
	for _, place := range w.kept {
		notes.Kept = append(notes.Kept, w.keep(b, row, place))
	}
	if !known {
		w.newLabelRows = append(w.newLabelRows, w.newLabel(b.Cell(row, w.places[w.Coding.Table.Target])))
	}
	if t := w.Coding.Table; w.Training && t.Group != nil {
		w.rows.SetGroup(w.group(b, row))
	}
	if w.Training && w.Coding.Table.Frequency != nil {
		w.rows.SetFrequency(frequency)
	}
	w.noteNumericLabel(b, row)
	w.rows.EndRow(label, weight, int(b.Lines[row]))
	return nil
}

// setOffset gives a row any offset. With no exposure its prediction is 0, so it can teach nothing.
func (w *worker) setOffset(b *records.Batch, row int, label float64) (isLeftOut bool, err error) {
	t := w.Coding.Table
	if !t.HasOffset() {
		return false, nil
	}
	offset, err := t.ReadOffset(b, row, w.places)
	switch {
	case err != nil || !math.IsInf(offset, -1) || w.Unlabelled:
		w.rows.SetOffset(offset)
		return false, err
	case label != 0 || t.Columns[t.Target].Categories != nil && string(b.Cell(row, w.places[t.Target])) != "0":
		return false, b.Fault(row, w.places[*t.Exposure], "the exposure is 0, but the target is not; mend or remove the row")
	}
	w.piece.Notes.LeftOut[records.Unexposed]++
	return true, nil
}

func (w *worker) keep(b *records.Batch, row, place int) string {
	if w.KeepsSpaces {
		return string(b.Raw(row, place))
	}
	return string(b.Cell(row, place))
}

// noteNumericLabel keeps how a number was written, in case it is later taken for a class.
func (w *worker) noteNumericLabel(b *records.Batch, row int) {
	t := w.Coding.Table
	if w.Unlabelled || t.Columns[t.Target].Categories != nil {
		return
	}
	if written := b.Written(row, w.places[t.Target]); len(written) > 0 {
		w.rows.NoteLabel(cell.Trim(written))
	}
}

// group returns the hash of a row's group. A row that names none is grouped only
// with its own copies.
func (w *worker) group(b *records.Batch, row int) (hash uint64) {
	t := w.Coding.Table
	if name := b.Cell(row, w.places[*t.Group]); !t.Columns[*t.Group].MissingRule().IsMissing(name) {
		w.folded = cell.Fold(w.folded[:0], name)
		return xxh3.Hash(w.folded)
	}
	for _, place := range w.places {
		if place >= 0 {
			hash = xxh3.HashSeed(b.Cell(row, place), hash)
		}
	}
	return hash
}

// label returns NaN for a row that has none.
func (w *worker) label(b *records.Batch, row int) (label float64, known bool, err error) {
	t := w.Coding.Table
	target := &t.Columns[t.Target]
	place := w.places[t.Target]
	switch {
	case w.Unlabelled:
		return 0, true, nil
	case t.LabelSeparator != "" && (w.Training || !t.IsFastText) && t.LacksLabels(b.Cell(row, place), target.MissingRule()):
		return math.NaN(), true, nil
	case t.LabelSeparator != "":
		return 0, false, nil
	case target.Categories == nil:
		label, err = target.Read(b, row, place)
		return label, true, err
	case target.MissingRule().IsMissing(b.Cell(row, place)):
		return math.NaN(), true, nil
	}
	class, known := w.class(target, b.Cell(row, place))
	return float64(class), known, nil
}

func (w *worker) class(target *feature.Column, label []byte) (class uint32, known bool) {
	if class, known = target.Categories.Names.Find(label); known {
		return class, true
	}
	if name, isPlain := cell.ClassName(label); isPlain {
		class, known = w.digitClasses[string(name)]
		if known || w.Training { // a stream's 3.10 is a new class beside its 3.1
			return class, known
		}
	}
	return target.Find(label)
}

func (w *worker) Deliver(firstLine int) (err error) {
	if w.empty != nil && w.piece.Len() > 0 {
		err = w.empty.release()
	}
	if err == nil {
		err = w.send(firstLine)
	}
	for err == nil && w.nextRow < w.batch.Len() {
		later := fault.Locate(w.fill(), w.file.Layout().Source, firstLine)
		err = cmp.Or(w.send(firstLine), later)
	}
	if w.empty != nil {
		w.empty.hold(w.lastEmpty, firstLine)
	}
	return err
}

// send passes the piece to the sink.
func (w *worker) send(firstLine int) error {
	if w.encoder.Provisional() {
		if err := w.encoder.Publish(w.rows.Index); err != nil {
			return err
		}
		w.piece.Raw = w.Sink.Pack(&w.rows)
	}
	for _, s := range w.newLabelRows {
		if _, seen := w.newLabels[s.key]; !seen {
			w.newLabels[s.key] = float64(len(w.labelNames))
			w.labelNames = append(w.labelNames, s.name)
		}
		w.piece.Label[s.row] = w.newLabels[s.key]
	}
	w.piece.Place(w.file.Layout().Source, firstLine)
	w.piece.Notes.Place(w.file.Layout().Source, firstLine)
	w.piece.LabelNames = w.labelNames
	w.piece.Notes.LeftOut.Add(w.leftOut)
	w.leftOut = records.LeftOut{}
	return w.Sink.Take(w.piece)
}
