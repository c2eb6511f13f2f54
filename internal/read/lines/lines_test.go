package lines

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/descent/descent/internal/read/fault"
)

// An echoer delivers its chunks as they are. A line that says "bad" is a fault.
type echoer struct {
	out  *strings.Builder
	good []byte
}

func (e *echoer) Parse(chunk []byte) (int, error) {
	var found bool
	if e.good, _, found = bytes.Cut(chunk, []byte("bad")); found {
		return 0, &fault.Error{Line: Count(e.good), Err: errors.New("bad")}
	}
	return Count(chunk), nil
}

func (e *echoer) Deliver(firstLine int) error {
	if want := Count([]byte(e.out.String())) + 1; firstLine != want {
		return fmt.Errorf("line %d is numbered %d", want, firstLine)
	}
	e.out.Write(e.good)
	return nil
}

func echo(ctx context.Context, r io.Reader, threads int) (string, error) {
	var out strings.Builder
	err := Job{Source: fault.Lines("in"), Threads: threads, NewParser: func() Parser { return &echoer{out: &out} }}.Run(ctx, r)
	return out.String(), err
}

func TestALineEndSplitBetweenReadsCountsOnce(t *testing.T) {
	job := Job{Source: fault.Lines("in"), Threads: 2, Eager: true}
	var out strings.Builder
	job.NewParser = func() Parser { return &echoer{out: &out} }
	if err := job.Run(t.Context(), iotest.OneByteReader(strings.NewReader("a\r\nb\r\nbad\r\n"))); err == nil || err.Error() != "in line 3: bad" {
		t.Errorf("got %v", err)
	}
}

func numbered(n int) string {
	var b strings.Builder
	for i := range n {
		fmt.Fprintln(&b, "line", i)
	}
	return b.String()
}

func TestChunksArriveWholeAndInOrder(t *testing.T) {
	text := numbered(100_000) + strings.Repeat("long ", chunkSize) + "\n" + numbered(50_000) + "unended"
	for _, threads := range []int{1, 4} {
		if got, err := echo(t.Context(), iotest.HalfReader(strings.NewReader(text)), threads); err != nil || got != text+"\n" {
			t.Errorf("%d threads: %d of %d bytes, error %v", threads, len(got), len(text)+1, err)
		}
	}
}

func TestTheFirstFaultIsReported(t *testing.T) {
	text := strings.Repeat(numbered(70_000)+"bad\n", 3)
	if _, err := echo(t.Context(), strings.NewReader(text), 4); err == nil || err.Error() != "in line 70001: bad" {
		t.Errorf("got %v", err)
	}
}

func TestAFailedReadIsNotTheEnd(t *testing.T) {
	r := io.MultiReader(strings.NewReader("a\nb"), iotest.ErrReader(io.ErrUnexpectedEOF))
	if _, err := echo(t.Context(), r, 2); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("got %v", err)
	}
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { return len(p), nil }

func TestAnEndlessLineIsRefused(t *testing.T) {
	if _, err := echo(t.Context(), endless{}, 2); !errors.Is(err, ErrTooLong) {
		t.Errorf("got %v", err)
	}
}

func TestAQuietPipeDoesNotHoldUpCancellation(t *testing.T) {
	r, w := io.Pipe()
	defer w.Close()
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		_, _ = w.Write([]byte("a\n")) // returns once the job is reading
		cancel()
	}()
	if _, err := echo(ctx, r, 2); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
