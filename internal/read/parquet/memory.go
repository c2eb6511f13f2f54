package parquet

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/parquet-go/parquet-go"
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

// reserveFooter checks the footer's sizes, and reserves the memory for decoding it.
func (t *Table) reserveFooter(size int64) error {
	const (
		what = "the Parquet footer"
		// The library holds two copies beside ours.
		copies = 3
		// No writer's footer grows by more than this when it is decoded.
		mostGrowth = 48
	)
	var tail [8]byte
	if size < int64(len(tail)) {
		return io.ErrUnexpectedEOF
	}
	if err := readAt(t.bytes, tail[:], size-8); err != nil {
		return err
	}
	length := int64(binary.LittleEndian.Uint32(tail[:]))
	if string(tail[4:]) == "PARE" {
		return errEncrypted
	}
	if string(tail[4:]) != "PAR1" || length > size-8 {
		return errors.New("it does not end in a plain footer")
	}
	if t.store.Reserve(what, copies*length) != nil {
		return t.store.Refuse(what, mostGrowth*length)
	}
	footer := make([]byte, length)
	if err := readAt(t.bytes, footer, size-8-length); err != nil {
		return err
	}
	used, cost, err := measureThrift(footer)
	if err != nil {
		return err
	}
	const signatureSize = 28 // which follows a plain footer if the columns are encrypted
	if len(footer)-used == signatureSize {
		return errEncrypted
	}
	if t.store.Reserve(what, copies*length+cost) != nil {
		// The columns and the pages are not known yet. Where a footer is large, either
		// the columns are many, or the row groups are many and so their pages are small.
		columns := cost / (2 * outerElementCost)
		return t.store.Refuse(what, cost+spill.TableBytes(columns, 16*columns)+min(4*size, 16*cost))
	}
	return nil
}

// reservePages goes through the headers of all the pages. A reader of a column keeps
// its buffers from one row group to the next, so it needs the largest of each.
func (t *Table) reservePages() error {
	var held, largestStored, largestText, rowBytes int64
	for at := range t.columns {
		var most chunkSizes
		for _, group := range t.groups {
			c := &group.chunks[at]
			sizes, err := c.measure(t.bytes, &t.columns[at])
			if err != nil {
				return err
			}
			c.cellBytes = sizes.cell
			most = most.max(sizes)
		}
		held += most.dictionary + most.page + most.decoded
		largestStored = max(largestStored, most.stored)
		rowBytes += most.cell
		if t.columns[at].isText() {
			held += most.dictionary + most.page + most.decoded // for a second cursor: see newCursor
			largestText = max(largestText, most.dictionary, most.page)
			t.workerBytes = max(t.workerBytes, 2*most.page) // a batch may hold the whole of it
		}
	}
	held += held/8 + largestStored // buffers are rounded up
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
	stored           int64 // as compressed
	dictionary, page int64
	decoded          int64 // a page's values, where they are not used in place
	cell             int64 // the mean of a page's text cells
}

func (a chunkSizes) max(b chunkSizes) chunkSizes {
	return chunkSizes{max(a.stored, b.stored), max(a.dictionary, b.dictionary), max(a.page, b.page), max(a.decoded, b.decoded), max(a.cell, b.cell)}
}

// measure reads the headers of a chunk's pages.
func (c chunk) measure(file io.ReaderAt, column *column) (most chunkSizes, err error) {
	for c.rows > 0 {
		p, err := c.nextPage(file)
		if err != nil {
			return most, err
		}
		sizes := chunkSizes{stored: p.storedSize, page: p.size}
		switch {
		case column.isText() && p.encoding != format.RLEDictionary:
			sizes.decoded = 4 * p.count // offsets
			sizes.cell = p.size / max(1, p.count)
			if p.encoding != format.Plain {
				sizes.decoded += p.size
			}
		case p.encoding != format.Plain && p.encoding != format.RLEDictionary:
			sizes.decoded = p.count * column.width()
		}
		if p.isDictionary {
			sizes.dictionary = p.size + sizes.decoded
			sizes.page = 0
			sizes.decoded = 0
		}
		most = most.max(sizes)
	}
	return most, nil
}

// isText reports whether the column's values are strings of bytes that may be long.
func (c *column) isText() bool {
	const longestNumber = 32 // a decimal of 256 bits
	if c.isNested() {
		return false
	}
	return c.stored.Kind() == parquet.ByteArray || c.stored.Kind() == parquet.FixedLenByteArray && c.stored.Length() > longestNumber
}

// width returns the bytes of a value, rounded up, or 0 if they vary.
func (c *column) width() int64 {
	if c.stored.Kind() == parquet.FixedLenByteArray {
		return int64(c.stored.Length())
	}
	return int64(c.stored.Length()+7) / 8
}
