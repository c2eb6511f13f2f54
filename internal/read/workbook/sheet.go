package workbook

import (
	"bytes"
	"cmp"
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/descent/descent/internal/base/spill"
	"github.com/descent/descent/internal/base/text"
	"github.com/descent/descent/internal/read/records"
)

// This file goes through a sheet's XML, as in ECMA-376, part 1, §18.3.1. The library's own stream of rows
// gives only text: no types, styles, formulas or merged cells. It also takes a fault for the sheet's end.

// A Sheet is one of a workbook's.
type Sheet struct {
	Name string
	// Others are the sheets that were not chosen, and that have something in them.
	Others []string

	text  []byte
	rows  [][]sheetCell // each up to its last cell that is filled
	width int
	store *spill.Store
}

type sheetCell struct {
	records.Value
	text records.Span
	// isCovered marks a merged cell that has the value of another. isFormula marks one that has none stored.
	isCovered, isFormula bool
}

// maxCells bounds the rectangle that a sheet's cells span, since a far cell costs the file only a few bytes.
const maxCells = 1 << 26

// A storedCell is an element c.
type storedCell struct {
	kind                 string
	style                int
	content              []byte
	hasValue, hasFormula bool
}

type sheetReader struct {
	*Sheet
	meanings    []meaning
	shared      []records.Span
	is1904      bool
	row, column int // from 1
	cell        storedCell
	merged      []string
	// zeros are the formulas whose stored value is 0, and hasResults says that some other has another.
	zeros      [][2]int
	hasResults bool
}

func (s *Sheet) read(ctx context.Context, book *excelize.File) error {
	content, err := xmlOf(book, s.Name)
	if err != nil {
		return damaged(err)
	}
	r := &sheetReader{Sheet: s, meanings: meaningsOf(book), is1904: book.WorkBook.WorkbookPr != nil && book.WorkBook.WorkbookPr.Date1904}
	for _, shared := range sharedStrings(book, s.Name) {
		r.shared = append(r.shared, s.keep(append(s.text, shared...)))
	}
	if err := r.parse(ctx, xml.NewDecoder(bytes.NewReader(content))); err != nil {
		return err
	}
	// XlsxWriter stores 0 for every formula, and asks for them all to be calculated.
	if calculation := book.WorkBook.CalcPr; calculation != nil && *cmp.Or(calculation.FullCalcOnLoad, new(false)) && !r.hasResults {
		for _, at := range r.zeros {
			s.rows[at[0]-1][at[1]-1].isFormula = true
		}
	}
	for _, corners := range r.merged {
		s.merge(corners)
	}
	return nil
}

// keep takes the sheet's text with more after it, and returns the place of that.
func (s *Sheet) keep(longer []byte) records.Span {
	span := records.Span{Start: uint32(len(s.text)), End: uint32(len(longer))}
	s.text = longer
	return span
}

func (r *sheetReader) parse(ctx context.Context, decoder *xml.Decoder) error {
	var open []string // the elements
	for ctx.Err() == nil {
		token, err := decoder.RawToken()
		if errors.Is(err, io.EOF) && len(open) == 0 {
			return nil
		} else if err != nil {
			return damaged(err)
		}
		switch token := token.(type) {
		case xml.StartElement:
			if open = append(open, token.Name.Local); len(open) > 2 && (open[1] == "sheetData" || open[1] == "mergeCells") {
				r.start(token)
			}
		case xml.CharData:
			// An element rPh has a text's pronunciation.
			if last := len(open) - 1; last > 0 && (open[last] == "v" || open[last] == "t" && open[last-1] != "rPh") {
				r.cell.content = append(r.cell.content, token...)
			}
		case xml.EndElement:
			if open = open[:len(open)-1]; token.Name.Local == "c" && open[1] == "sheetData" {
				if err := r.endCell(); err != nil {
					return err
				}
			}
		}
	}
	return context.Cause(ctx)
}

// start takes in an element. A row or a cell that does not give its place follows the last.
func (r *sheetReader) start(element xml.StartElement) {
	attribute := func(name string) string {
		for _, a := range element.Attr {
			if a.Name.Local == name {
				return a.Value
			}
		}
		return ""
	}
	switch element.Name.Local {
	case "row":
		row, _ := strconv.Atoi(attribute("r"))
		r.row, r.column = cmp.Or(row, r.row+1), 0
	case "c":
		column, _ := excelize.ColumnNameToNumber(strings.TrimRight(cmp.Or(attribute("r"), "?"), "0123456789"))
		r.column = cmp.Or(max(0, column), r.column+1)
		r.cell = storedCell{kind: attribute("t"), content: r.cell.content[:0]}
		r.cell.style, _ = strconv.Atoi(cmp.Or(attribute("s"), "0"))
	case "v", "is":
		r.cell.hasValue = true
	case "f":
		r.cell.hasFormula = true
	case "mergeCell":
		r.merged = append(r.merged, attribute("ref"))
	}
}

func (r *sheetReader) endCell() error {
	stored := &r.cell
	var c sheetCell
	switch x, err := strconv.ParseFloat(string(stored.content), 64); {
	case stored.hasFormula && len(stored.content) == 0 && (!stored.hasValue || stored.kind != "str"):
		c = sheetCell{text: r.keep(append(r.text, '=')), isFormula: true}
	case len(stored.content) == 0:
		return nil
	case stored.kind == "s" && err == nil:
		c.text = r.shared[int(x)]
	case stored.kind == "b":
		c.Value = records.Value{Type: records.Truth, Number: x}
		c.text = r.keep(append(r.text, strings.ToUpper(strconv.FormatBool(x != 0))...))
	case (stored.kind == "" || stored.kind == "n") && err == nil && !math.IsNaN(x):
		m, shown := plain, make([]byte, 0, 32)
		if stored.style < len(r.meanings) {
			m = r.meanings[stored.style]
		}
		if c.Value, shown = m.value(shown, x, r.is1904); m == plain && math.Abs(x) >= 1<<53 { // every digit may count
			shown = stored.content
		}
		c.text = r.keep(append(r.text, shown...))
	default: // text, an error, or a date in ISO 8601
		c.text = r.keep(append(r.text, stored.content...))
	}
	if stored.hasFormula && string(stored.content) == "0" {
		r.zeros = append(r.zeros, [2]int{r.row, r.column})
	} else if stored.hasFormula {
		r.hasResults = true
	}
	return r.set(r.row, r.column, c)
}

func (s *Sheet) set(row, column int, c sheetCell) error {
	if s.width = max(s.width, column); s.width*max(row, len(s.rows)) > maxCells {
		return fmt.Errorf("the sheet spans more cells than the limit of %s; save it as CSV", text.Count(maxCells))
	}
	s.rows = append(s.rows, make([][]sheetCell, max(0, row-len(s.rows)))...)
	s.rows[row-1] = append(s.rows[row-1], make([]sheetCell, max(0, column-len(s.rows[row-1])))...)
	s.rows[row-1][column-1] = c
	return nil
}

// merge gives the cells of a range such as A2:A11 the value of its first. It leaves a title or a note that is alone across its row.
func (s *Sheet) merge(corners string) {
	first, last, _ := strings.Cut(corners, ":")
	left, top, errFirst := excelize.CellNameToCoordinates(first)
	right, bottom, errLast := excelize.CellNameToCoordinates(last)
	if errFirst != nil || errLast != nil || top > len(s.rows) || left > len(s.rows[top-1]) {
		return
	}
	value := s.rows[top-1][left-1]
	if right > left && !slices.ContainsFunc(s.rows[top-1], func(c sheetCell) bool { return c != value && c != sheetCell{} }) {
		return
	}
	for row := top; row <= min(bottom, len(s.rows)); row++ {
		for column := left; column <= min(right, s.width); column++ {
			value.isCovered = row > top || column > left
			_ = s.set(row, column, value) // which lies within the sheet
		}
	}
}
