// Package workbook reads a sheet of an Excel workbook. The table in it is found by the rules for
// any other that people lay out, and its cells keep the types that the workbook gives them.
package workbook

import (
	"archive/zip"
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/descent/descent/internal/base/option"
	"github.com/descent/descent/internal/base/spill"
	"github.com/descent/descent/internal/base/text"
	"github.com/descent/descent/internal/read/cell"
)

// maxBytes is the limit of a workbook's parts, once they are unpacked.
const maxBytes = 1 << 30

// Read returns the named sheet or, with no name, the first that is visible and not empty.
func Read(ctx context.Context, file io.ReaderAt, size int64, name string, store *spill.Store) (_ *Sheet, err error) {
	if err := reserve(file, size, store); err != nil {
		return nil, err
	}
	defer func() {
		if cause := recover(); cause != nil {
			err = damaged(cause)
		}
	}()
	// With both limits alike, the library writes no temporary file.
	book, err := excelize.OpenReader(io.NewSectionReader(file, 0, size), excelize.Options{UnzipSizeLimit: maxBytes, UnzipXMLSizeLimit: maxBytes})
	if err != nil {
		return nil, damaged(err)
	}
	defer book.Close()
	sheet := &Sheet{store: store}
	if err := sheet.choose(book, name); err != nil {
		return nil, err
	}
	return sheet, sheet.read(ctx, book)
}

func damaged(cause any) error { return fmt.Errorf("the workbook is cut short or damaged (%v)", cause) }

// reserve checks that an archive is a workbook, and finds the memory in which the library holds it.
func reserve(file io.ReaderAt, size int64, store *spill.Store) error {
	// The memory that a byte of a part takes. Sheets are read as streams, and the other parts into trees.
	const sheetGrowth, treeGrowth = 4, 16
	archive, err := zip.NewReader(file, size)
	if err != nil {
		return fmt.Errorf("the workbook or zip archive is cut short or damaged (%w)", err)
	}
	has := func(name string) bool {
		return slices.ContainsFunc(archive.File, func(part *zip.File) bool { return strings.HasSuffix(part.Name, name) })
	}
	switch {
	case has("workbook.bin") || has("META-INF/manifest.xml"):
		return errors.New("this kind of workbook (.xlsb or .ods) is not supported; save it as .xlsx or CSV")
	case !has("[Content_Types].xml") || !has("workbook.xml"):
		return errors.New("this is a zip archive, which is not supported; unpack it first")
	}
	var unpacked, needed uint64
	for _, part := range archive.File {
		if unpacked += part.UncompressedSize64; part.UncompressedSize64 > maxBytes || unpacked > maxBytes {
			return fmt.Errorf("the workbook unpacks to more than the limit of %d GiB; save the sheet as CSV", maxBytes>>30)
		}
		if needed += sheetGrowth * part.UncompressedSize64; path.Ext(part.Name) == ".xml" && !strings.Contains(part.Name, "worksheets/") {
			needed += treeGrowth * part.UncompressedSize64
		}
	}
	return store.Reserve("the workbook", 2*size+int64(needed))
}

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
	s.Name, s.Others = filled[0], filled[1:]
	return nil
}

// isEmpty is also true of a sheet that is a chart. One that is damaged is not empty.
func isEmpty(book *excelize.File, sheet string) bool {
	rows, err := book.Rows(sheet)
	if err != nil {
		return true
	}
	defer rows.Close()
	for rows.Next() {
		if cells, err := rows.Columns(); len(cells) > 0 || err != nil {
			return false
		}
	}
	return true
}

// sharedStrings returns the texts that cells refer to by number. The library loads them for a sheet's first row.
func sharedStrings(book *excelize.File, sheet string) (all []string) {
	if isEmpty(book, sheet) || book.SharedStrings == nil {
		return nil
	}
	for _, item := range book.SharedStrings.SI {
		all = append(all, item.String())
	}
	return all
}

// xmlOf returns a sheet's part of the archive, which the workbook's relationships name.
func xmlOf(book *excelize.File, sheet string) ([]byte, error) {
	var found struct {
		Relationships []struct {
			ID     string `xml:"Id,attr"`
			Target string `xml:"Target,attr"`
		} `xml:"Relationship"`
	}
	part := func(name string) []byte {
		content, _ := book.Pkg.Load(strings.TrimPrefix(name, "/"))
		bytes, _ := content.([]byte)
		return bytes
	}
	if err := xml.Unmarshal(part("xl/_rels/workbook.xml.rels"), &found); err != nil {
		return nil, err
	}
	id := book.WorkBook.Sheets.Sheet[slices.Index(book.GetSheetList(), sheet)].ID
	for _, r := range found.Relationships {
		if r.ID == id && path.IsAbs(r.Target) {
			return part(r.Target), nil
		} else if r.ID == id {
			return part(path.Join("xl", r.Target)), nil
		}
	}
	return nil, errors.New("a sheet is missing")
}
