package spark

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/descent/descent/internal/base/text"
	"github.com/descent/descent/internal/read/format"
	"github.com/descent/descent/internal/read/input"
	"github.com/descent/descent/internal/read/lines"
)

// This file decides how each file reaches the workers. One that is shipped whole is read by the very
// code of a local run. But it is one task, and must fit in an executor's memory. So Hadoop streams
// large files of plain text by lines, and cuts them into parts.

// A partition is a stretch of a streamed file or, with no File, some whole files.
type partition struct {
	File        string
	Start, Size int64
}

const (
	// largestWhole is about the size of Java's longest array.
	largestWhole = 2_000_000_000
	// easilyShipped is a size for which even a small executor has the memory.
	easilyShipped = 32 << 20
	largestPart   = 1 << 30
	// startSize is enough bytes to tell text from anything else, and headSize is what a local run first looks at.
	startSize, headSize = 512, 256 << 10
)

// stage cuts the input into partitions, and has each copied to its executor.
func (d *driver) stage(ctx context.Context, mayStream bool) error {
	files := d.setup.Files
	var total int64
	for _, f := range files {
		total += f.Size
	}
	count := cmp.Or(d.Partitions, d.cores)
	partSize := min(total/int64(count)+1, largestPart)
	var streamed, whole []string
	for k := range files {
		f := &files[k]
		if err := d.route(ctx, f, mayStream, partSize); err != nil {
			return err
		}
		if f.Streamed {
			streamed = append(streamed, f.Path)
		} else {
			whole = append(whole, f.Path)
		}
	}
	d.partitions = nil
	load := command{"do": "load", "streamed": streamed, "whole": whole, "partitions": count, "part_size": partSize}
	if _, err := d.call(ctx, load, nil, &d.partitions); err != nil {
		return err
	}
	heads := map[string]string{}
	isCut := map[string]bool{}
	for at, p := range d.partitions {
		if p.Start > 0 {
			isCut[p.File] = true
			d.setup.LaterParts = append(d.setup.LaterParts, at)
		}
	}
	for k := range files {
		if f := &files[k]; isCut[f.Path] {
			head, err := d.head(ctx, f)
			if err != nil {
				return err
			}
			if f.Format = d.Read.Format; f.Format == "" {
				f.Format, _ = format.Guess(input.Of(f.Path, head), d.Read.Target != "", nil)
			}
			if f.Format == format.Delimited {
				f.Format = "csv"
			}
			if f.Format == "csv" || f.Format == "tsv" {
				heads[f.Path], f.HeadSize = string(head), len(head)
			}
		}
	}
	_, err := d.call(ctx, command{"do": "stage", "heads": heads}, nil, nil)
	return err
}

// route decides whether a file is streamed, and refuses one that can go neither way.
func (d *driver) route(ctx context.Context, f *file, mayStream bool, partSize int64) error {
	extension := path.Ext(f.Path)
	isLarge := f.Size > min(partSize, easilyShipped)
	mayBeHadoops := extension == ".deflate" || extension == ".snappy" || extension == ".lz4"
	if !isLarge && !mayBeHadoops {
		return nil
	}
	start, err := d.firstBytes(ctx, f, startSize)
	if err != nil {
		return err
	}
	const gzipMagic, lz4Magic, parquetMagic = "\x1f\x8b", "\x04\x22\x4d\x18", "PAR1"
	starts := func(magic string) bool { return bytes.HasPrefix(start, []byte(magic)) }
	isUTF8 := slices.Contains([]string{"", "utf-8", "utf8"}, strings.ToLower(d.Read.Encoding))
	switch {
	case mayBeHadoops && !isPlainText(start) && !starts(lz4Magic) && !starts(parquetMagic):
		return fmt.Errorf("%s is in Hadoop's own %s format, which is not supported; write it with gzip, or as Parquet", displayName(f.Path), extension[1:])
	case !mayStream || !isUTF8 || mayBeHadoops:
	case extension == ".gz": // which Hadoop unpacks, and never cuts
		f.Streamed = starts(gzipMagic) && f.Size > easilyShipped
	default: // Hadoop picks a decompressor by the name alone
		f.Streamed = isPlainText(start) && extension != ".bz2" && extension != ".zst"
	}
	if !f.Streamed && f.Size > largestWhole {
		return fmt.Errorf("%s is over 2 GB, and Spark can read so large a file only if it is UTF-8 text, plain or in gzip; write it as several files", displayName(f.Path))
	}
	return nil
}

// isPlainText judges a file's first bytes, which may end inside a character.
func isPlainText(start []byte) bool {
	for len(start) >= utf8.UTFMax {
		r, size := utf8.DecodeRune(start)
		if r == utf8.RuneError || r < ' ' && r != '\t' && r != '\n' && r != '\r' {
			return false
		}
		start = start[size:]
	}
	return true
}

func (d *driver) firstBytes(ctx context.Context, f *file, size int64) ([]byte, error) {
	frames, err := d.call(ctx, command{"do": "peek", "path": f.Path, "size": min(size, f.Size)}, nil, nil)
	return bytes.Join(frames, nil), err
}

// head returns a file's first lines as Hadoop gives them: with no byte-order mark, one kind of
// line break, and U+FFFD for what is not UTF-8.
func (d *driver) head(ctx context.Context, f *file) ([]byte, error) {
	for size := int64(headSize); ; size *= 2 {
		head, err := d.firstBytes(ctx, f, size)
		if err != nil {
			return nil, err
		}
		if count := lines.Count(head); size >= f.Size {
			head = append(head, '\n')
		} else if count == 0 && size <= lines.MaxLength || count < lines.HeadLines && size < lines.HeadBytes {
			continue
		}
		head = bytes.TrimPrefix(head, []byte("\uFEFF"))
		head = bytes.ReplaceAll(bytes.ReplaceAll(head, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
		return bytes.ToValidUTF8(head[:bytes.LastIndexByte(head, '\n')+1], []byte("\uFFFD")), nil
	}
}

// mentionGzip takes an error of the first round, in which Hadoop reads the files. Its errors about gzip name none.
func (d *driver) mentionGzip(ctx context.Context, err error) error {
	var unpacked []string
	for _, f := range d.setup.Files {
		if f.Streamed && path.Ext(f.Path) == ".gz" {
			unpacked = append(unpacked, displayName(f.Path))
		}
	}
	if _, isInData := errors.AsType[dataError](err); isInData || unpacked == nil || ctx.Err() != nil {
		return err
	}
	if len(unpacked) > 1 {
		unpacked[0] += " and " + text.Plural(len(unpacked)-1, "other file")
	}
	return fmt.Errorf("spark failed while it was unpacking %s: %w.\nThe gzip data may be cut short or damaged", unpacked[0], err)
}

// An obstacle is what keeps a file from being read in parts.
type obstacle struct{ file, what string }

func (o obstacle) Error() string {
	return fmt.Sprintf("%s has %s, so Spark must read the input's files whole, and cannot with one of over 2 GB; write it as several files",
		displayName(o.file), o.what)
}

// streamsOnlyUpTo reports whether some files are streamed, and none of them is above a size.
func streamsOnlyUpTo(files []file, size int64) bool {
	return slices.ContainsFunc(files, func(f file) bool { return f.Streamed }) &&
		!slices.ContainsFunc(files, func(f file) bool { return f.Streamed && f.Size > size })
}
