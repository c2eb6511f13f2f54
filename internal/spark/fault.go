package spark

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/descent/descent/internal/base/option"
	"github.com/descent/descent/internal/base/text"
	"github.com/descent/descent/internal/read/fault"
	"github.com/descent/descent/internal/read/input"
)

// A shardFault is a fault in the data, which trying the task again would not mend.
type shardFault struct {
	Partition     int
	File, Message string
	// Line, if not 0, counts within the partition, and Text is that line.
	Line         int
	Column, Text string
}

// describe states a fault in terms of the user's file, not of the staged copy.
func (w *worker) describe(ctx context.Context, s shard, err error) *shardFault {
	staged := input.DisplayName(s.Path)
	f := &shardFault{Partition: w.partition, File: s.Name, Message: strings.ReplaceAll(option.Translate(err, option.Flag), staged, displayName(s.Name))}
	placed, ok := errors.AsType[*fault.Error](err)
	if !ok || placed.Source != fault.Lines(staged) {
		return f
	}
	f.Message, f.Line, f.Column = option.Translate(placed.Err, option.Flag), placed.Line, placed.Column
	if r, err := w.newReader(s); err == nil {
		f.Text = r.line(ctx, f.Line)
	}
	return f
}

// line returns the start of one of the shard's lines, or nothing if it cannot.
func (r *reader) line(ctx context.Context, number int) (line string) {
	const longest = 400
	in, err := r.open(ctx)
	if err != nil {
		return ""
	}
	defer in.Close()
	content, err := in.Text()
	if err != nil {
		return ""
	}
	defer content.Close()
	if _, err := io.CopyN(io.Discard, content, int64(r.file.HeadSize)); err != nil {
		return ""
	}
	buffered := bufio.NewReader(content)
	for range number {
		line, _ = buffered.ReadString('\n')
	}
	return line[:min(len(line), longest)]
}

// A dataError is a worker's fault, as the user is told of it.
type dataError struct{ error }

// explain turns a worker's fault into an error. A line's number is known only in a file's first partition.
func (d *driver) explain(f *shardFault) error {
	if f.Line == 0 {
		return dataError{errors.New(f.Message)}
	}
	placed := &fault.Error{Source: fault.Lines(displayName(f.File)), Line: f.Line, Column: f.Column, Err: errors.New(f.Message)}
	if start := d.partitions[f.Partition].Start; start > 0 {
		placed.Source = fault.Lines(fmt.Sprintf("%s, from byte %s,", displayName(f.File), text.Count(int(start))))
	}
	if f.Text == "" {
		return dataError{placed}
	}
	return dataError{fmt.Errorf("%w\nThe line is: %.200s", placed, text.Plain(strings.TrimRight(f.Text, "\r\n")))}
}
