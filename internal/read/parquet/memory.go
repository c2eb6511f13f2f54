package parquet

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/descent/descent/internal/base/spill"
	"github.com/descent/descent/internal/read/records"
)

// This file works out what reading a file will take, and reserves it beforehand.

const (
	longCells = "cells this long"
	pages     = "a page and the dictionary of every column"

	// batchText is the most text in a batch of several rows.
	batchText = 2 << 20
	// costOfTextByte allows for a cell's copies, and for its words and their pairs.
	costOfTextByte = 32
)

// costOfRow returns the memory, beyond the ordinary, for a row with so much text.
func costOfRow(bytes int64) int64 {
	const ordinaryRow = 256 << 10
	return costOfTextByte * max(0, bytes-ordinaryRow)
}

// reserveFooter reserves the memory for decoding the footer, and checks that its lists are as long as they claim.
func (t *Table) reserveFooter(size int64) error {
	const growth = 24 // of a footer that is decoded, with the library's copies of it
	var tail [8]byte
	if _, err := t.bytes.ReadAt(tail[:], max(0, size-8)); err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	length := int64(order.Uint32(tail[:]))
	if string(tail[4:]) == "PARE" {
		return errEncrypted
	} else if string(tail[4:]) != "PAR1" || length > size-8 {
		return nil // the library says what is wrong
	}
	if t.store.Reserve("the Parquet footer", growth*length) != nil {
		// Where a footer is large, either the columns are many, or the row groups are many and so their pages are small.
		const leastColumnBytes = 64
		columns := length / leastColumnBytes
		return t.store.Refuse("the Parquet footer", growth*length+spill.TableBytes(columns, 16*columns)+min(4*size, 16*growth*length))
	}
	footer := bufio.NewReader(io.NewSectionReader(t.bytes, size-8-length, length))
	return thrift.NewDecoder(new(thrift.CompactProtocol).NewReader(footer)).Decode(&struct{}{}) // which only steps over it
}

// reservePages goes through the headers of all the pages. Each column needs its largest page and dictionary.
func (t *Table) reservePages(stored []format.RowGroup) error {
	var held, largestText, rowBytes int64
	for at, c := range t.columns {
		var most chunkSizes
		for k := 0; k < len(stored) && c.Column != nil; k++ {
			sizes, err := c.measure(t.bytes, &stored[k].Columns[c.Index()], stored[k].NumRows)
			if err != nil {
				return err
			}
			t.groups[k].chunks[at] = sizes
			most = chunkSizes{dictionary: max(most.dictionary, sizes.dictionary), page: max(most.page, sizes.page), cell: max(most.cell, sizes.cell)}
		}
		held += most.dictionary + most.page
		rowBytes += most.cell
		if c.isText() {
			held += most.dictionary + most.page // for a second cursor: see newCursor
			largestText = max(largestText, most.dictionary, most.page)
			t.workerBytes = max(t.workerBytes, 2*most.page) // a batch may hold the whole of it
		}
	}
	held *= 2 // the library rounds its buffers up, and keeps the last ones for reuse
	columns := int64(len(t.columns))
	cells := columns * int64(t.mostRows())
	t.workerBytes += columns*spill.ColumnBytes + costOfRow(rowBytes)

	advice := held + spill.TableBytes(columns, cells) + costOfRow(rowBytes+min(largestText, records.MaxCell))
	if t.store.Reserve(pages, held) != nil {
		return t.store.Refuse(describePages(largestText), advice)
	}
	if t.store.ReserveTable(columns, cells) != nil {
		return t.store.Refuse("this many columns", advice-held)
	}
	return nil
}

// describePages names the pages in a refusal. A header does not give the length of a page's
// longest cell, so advice about a page that could hold too long a cell must say so.
func describePages(largestText int64) string {
	if largestText <= records.MaxCell {
		return pages
	}
	return fmt.Sprintf("%s (if one cell in them is over the limit of %d MiB, no cap will help)", pages, records.MaxCell>>20)
}

// chunkSizes are the largest sizes among some pages, in bytes.
type chunkSizes struct {
	dictionary, page int64 // once decoded
	cell             int64 // the mean of a page's text cells
	// nulls has, for each page of data, its number of values if they are all null, and else −1.
	nulls []int32
}

// measure reads the headers of a chunk's pages.
func (c *column) measure(file io.ReaderAt, chunk *format.ColumnChunk, rows int64) (most chunkSizes, err error) {
	if err := checkSupported(chunk); err != nil {
		return most, err
	}
	m := &chunk.MetaData
	offset, headers := cmp.Or(m.DictionaryPageOffset, m.DataPageOffset), bufio.NewReaderSize(nil, 256)
	for end, left := offset+m.TotalCompressedSize, m.NumValues; left > 0; {
		var h format.PageHeader
		rest := io.NewSectionReader(file, offset, end-offset)
		headers.Reset(rest)
		if err := thrift.NewDecoder(new(thrift.CompactProtocol).NewReader(headers)).Decode(&h); err != nil {
			return most, err
		}
		read, _ := rest.Seek(0, io.SeekCurrent) // which cannot fail
		offset += read - int64(headers.Buffered()) + int64(h.CompressedPageSize)
		size, count := int64(h.UncompressedPageSize), int64(h.DataPageHeader.V.NumValues)+int64(h.DataPageHeaderV2.V.NumValues)
		entries := int64(h.DictionaryPageHeader.V.NumValues)
		if left -= count; min(size, count, entries, left, int64(h.CompressedPageSize), end-offset) < 0 || size > m.TotalUncompressedSize || entries > 8*size {
			return most, errors.New("a page's sizes are impossible")
		}
		if h.DataPageHeader.V.DefinitionLevelEncoding == format.BitPacked && c.MaxDefinitionLevel() > 0 { //nolint:staticcheck // the earliest files have it
			return most, unsupported("Parquet's old encoding BIT_PACKED", rewrite)
		}
		const besideValue = 6 // an offset or an index, and two levels
		if h.Type == format.DictionaryPage {
			most.dictionary = size + besideValue*entries
			continue
		}
		if most.nulls = append(most.nulls, -1); count == int64(h.DataPageHeaderV2.V.NumNulls) {
			most.nulls[len(most.nulls)-1] = int32(count)
		}
		most.page = max(most.page, max(size, count*int64(c.width()))+besideValue*count)
		if c.isText() {
			most.cell = max(most.cell, size/max(1, count)*m.NumValues/max(1, rows))
		}
	}
	return most, nil
}
