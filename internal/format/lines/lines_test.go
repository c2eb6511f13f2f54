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
)

// echo returns the text that a job delivers. A line that says "bad" is a fault.
func echo(ctx context.Context, r io.Reader, threads int) (string, error) {
	var out strings.Builder
	err := Job[string]{
		Source: "in", Threads: threads,
		NewParser: func() Parser[string] {
			return func(chunk []byte) (string, int, error) {
				if good, _, found := bytes.Cut(chunk, []byte("bad")); found {
					return "", bytes.Count(good, []byte("\n")), errors.New("bad")
				}
				return string(chunk), bytes.Count(chunk, []byte("\n")), nil
			}
		},
		Deliver: func(chunk string, firstLine int) error {
			if want := strings.Count(out.String(), "\n") + 1; firstLine != want {
				return fmt.Errorf("line %d is numbered %d", want, firstLine)
			}
			out.WriteString(chunk)
			return nil
		},
	}.Run(ctx, r)
	return out.String(), err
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
	if _, err := echo(t.Context(), endless{}, 2); !errors.Is(err, errTooLong) {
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
