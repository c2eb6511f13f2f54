package workbook

import (
	"archive/zip"
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/descent/descent/internal/base/spill"
)

// The library holds a workbook in memory, and takes a fault in a sheet for its end. So a workbook is checked first.

// The limits of a workbook.
const (
	// MaxBytes is of its parts, once they are unpacked.
	MaxBytes = 1 << 30
	MaxDepth = 64
)

// The memory that a byte of each part takes. Sheets are read as streams, and the other parts into trees.
const sheetGrowth, treeGrowth = 3, 16

var errLarge = fmt.Errorf("the workbook unpacks to more than the limit of %d GiB; save the sheet as CSV", MaxBytes>>30)

func check(ctx context.Context, file io.ReaderAt, size int64, store *spill.Store) error {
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
		if unpacked += part.UncompressedSize64; part.UncompressedSize64 > MaxBytes || unpacked > MaxBytes {
			return errLarge
		}
		if needed += sheetGrowth * part.UncompressedSize64; isXML(part) && !isSheet(part) {
			needed += treeGrowth * part.UncompressedSize64
		}
	}
	if err := store.Reserve("the workbook", 2*size+int64(needed)); err != nil {
		return err
	}
	for _, part := range archive.File {
		if isXML(part) {
			if err := checkXML(ctx, part); err != nil {
				return err
			}
		}
	}
	return nil
}

func isXML(part *zip.File) bool   { return strings.HasSuffix(part.Name, ".xml") }
func isSheet(part *zip.File) bool { return strings.Contains(part.Name, "worksheets/") }

// checkXML refuses a part that is damaged or nests too deep. The archive's reader refuses one that is longer than it says.
func checkXML(ctx context.Context, part *zip.File) error {
	content, err := part.Open()
	if err != nil {
		return damaged(err)
	}
	defer content.Close()
	decoder := xml.NewDecoder(content)
	decoder.CharsetReader = func(_ string, r io.Reader) (io.Reader, error) { return r, nil }
	for depth := 0; ctx.Err() == nil; {
		token, err := decoder.RawToken()
		switch token.(type) {
		case xml.StartElement:
			depth++
		case xml.EndElement:
			depth--
		}
		switch {
		case depth > MaxDepth:
			return fmt.Errorf("the workbook's XML nests deeper than the limit of %d", MaxDepth)
		case errors.Is(err, io.EOF) && depth == 0:
			return nil
		case err != nil && (isSheet(part) || !isOfEncoding(err)):
			return damaged(err)
		case err != nil:
			return nil
		}
	}
	return context.Cause(ctx)
}

// isOfEncoding reports whether an error may only mean that a part, such as an add-in's, is in UTF-16.
func isOfEncoding(err error) bool {
	_, isSyntax := errors.AsType[*xml.SyntaxError](err)
	return isSyntax
}
