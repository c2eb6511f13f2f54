// Package workbook turns a sheet of an Excel workbook into CSV, with a line for each of its rows.
// So a sheet is read by the same rules as any other table that people type.
package workbook

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/descent/descent/internal/base/option"
	"github.com/descent/descent/internal/base/spill"
	"github.com/descent/descent/internal/base/text"
	"github.com/descent/descent/internal/read/cell"
)

// A Sheet is one, as CSV.
type Sheet struct {
	Name string
	// Others counts the workbook's other sheets that have anything in them.
	Others int

	// text has each row's cells, up to its last that is filled, and rows says where each ends.
	text  []byte
	rows  []rowEnd
	width int

	store    *spill.Store
	reserved int
}

type rowEnd struct{ offset, cells int }

// Read returns the named sheet or, with no name, the first that is visible and not empty.
func Read(ctx context.Context, file io.ReaderAt, size int64, name string, store *spill.Store) (_ *Sheet, err error) {
	if err := check(ctx, file, size, store); err != nil {
		return nil, err
	}
	defer func() {
		if cause := recover(); cause != nil {
			err = damaged(cause)
		}
	}()
	// With both limits alike, the library writes no temporary file.
	book, err := excelize.OpenReader(io.NewSectionReader(file, 0, size), excelize.Options{UnzipSizeLimit: MaxBytes, UnzipXMLSizeLimit: MaxBytes})
	if err != nil {
		return nil, damaged(err)
	}
	defer book.Close()
	if err := showInFull(book); err != nil {
		return nil, damaged(err)
	}
	sheet := &Sheet{store: store}
	if err := sheet.choose(book, name); err != nil {
		return nil, err
	}
	return sheet, sheet.fill(ctx, book)
}

func damaged(cause any) error { return fmt.Errorf("the workbook is cut short or damaged (%v)", cause) }

func (s *Sheet) choose(book *excelize.File, name string) error {
	all := book.GetSheetList()
	if name != "" {
		found := cell.NewMatcher(all).Match(name)
		if len(found) != 1 {
			return option.Errorf("%s names no sheet of the workbook, which has %s", option.Set("Sheet", text.Argument(name)), text.LongList(all))
		}
		s.Name = all[found[0]]
		return nil
	}
	filled := slices.DeleteFunc(all, func(sheet string) bool {
		isVisible, _ := book.GetSheetVisible(sheet)
		return !isVisible || isEmpty(book, sheet)
	})
	if len(filled) == 0 {
		return errors.New("the workbook has no visible sheet with anything in it")
	}
	s.Name, s.Others = filled[0], len(filled)-1
	return nil
}

// isEmpty is also true of a sheet that is a chart.
func isEmpty(book *excelize.File, sheet string) bool {
	rows, err := book.Rows(sheet)
	if err != nil {
		return true
	}
	defer rows.Close()
	for rows.Next() {
		if cells, _ := rows.Columns(); len(cells) > 0 {
			return false
		}
	}
	return true
}

// MaxCells bounds the rectangle that a sheet's cells span, since a far cell costs the file only a few bytes.
const MaxCells = 1 << 26

func (s *Sheet) fill(ctx context.Context, book *excelize.File) error {
	rows, err := book.Rows(s.Name)
	if err != nil {
		return damaged(err)
	}
	defer rows.Close()
	for rows.Next() && ctx.Err() == nil {
		cells, err := rows.Columns()
		if err != nil {
			return damaged(err)
		}
		s.width = max(s.width, len(cells))
		if len(cells) > 0 && s.width*len(s.rows) > MaxCells {
			return fmt.Errorf("the sheet spans more cells than the limit of %s; save it as CSV", text.Count(MaxCells))
		}
		s.add(cells)
		if len(s.text) > MaxBytes {
			return errLarge
		}
		if err := s.reserve(); err != nil {
			return err
		}
	}
	return cmp.Or(context.Cause(ctx), rows.Error())
}

// reserve finds the memory for the text, which shared strings can make far longer than the file.
func (s *Sheet) reserve() error {
	const growth = 3 // of a slice that is appended to
	if len(s.text) <= s.reserved {
		return nil
	}
	s.reserved = 2 * len(s.text)
	return s.store.Reserve("the sheet's text", growth*int64(len(s.text)))
}

func (s *Sheet) add(cells []string) {
	for column, value := range cells {
		if column > 0 {
			s.text = append(s.text, ',')
		}
		if strings.ContainsAny(value, ",\"\r\n") {
			value = `"` + strings.ReplaceAll(value, `"`, `""`) + `"`
		}
		s.text = append(s.text, value...)
	}
	s.rows = append(s.rows, rowEnd{len(s.text), len(cells)})
}

// Text returns the sheet, with every row that has anything at the full width.
func (s *Sheet) Text() io.Reader {
	return &sheetReader{Sheet: s, padding: bytes.Repeat([]byte{','}, s.width)}
}

type sheetReader struct {
	*Sheet
	padding    []byte
	next, from int // the row, and where its text starts
	ready      bytes.Buffer
}

func (r *sheetReader) Read(p []byte) (int, error) {
	for ; r.ready.Len() < len(p) && r.next < len(r.rows); r.next++ {
		row := r.rows[r.next]
		r.ready.Write(r.text[r.from:row.offset])
		if row.cells > 0 {
			r.ready.Write(r.padding[row.cells:])
		}
		r.ready.WriteByte('\n')
		r.from = row.offset
	}
	return r.ready.Read(p)
}
