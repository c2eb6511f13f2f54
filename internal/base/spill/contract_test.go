package spill_test

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent/internal/base/spill"
)

const limit = 64 << 20

func TestArraysOutliveTheirPagesAndLeaveNoFiles(t *testing.T) {
	folder := t.TempDir()
	store := spill.NewStore(folder, limit)
	space := store.NewSpace()
	want := floats.Span(make([]float64, 50001), 1, 2)
	odd, moved, made := spill.Move(space, []float32{1, 2, 3}), spill.Move(space, want), spill.Make[float64](space, len(want))
	floats.Add(made, want)
	store.Release()
	if store.Err() != nil || &moved[0] == &want[0] {
		t.Fatalf("the array stayed on the heap: %v", store.Err())
	}
	if !slices.Equal(odd, []float32{1, 2, 3}) || !slices.Equal(moved, want) || !slices.Equal(made, want) {
		t.Error("an array changed")
	}
	space.Free()
	if files, err := os.ReadDir(folder); err != nil || len(files) > 0 {
		t.Errorf("the folder has %v (%v)", files, err)
	}
}

func TestAMissingFolderIsReportedAndLosesNothing(t *testing.T) {
	store := spill.NewStore(filepath.Join(t.TempDir(), "missing"), limit)
	if kept := spill.Move(store.NewSpace(), []float64{1, 2}); !slices.Equal(kept, []float64{1, 2}) {
		t.Errorf("the array became %v", kept)
	}
	if !errors.Is(store.Err(), os.ErrNotExist) {
		t.Errorf("the error is %v", store.Err())
	}
}

func TestReservationsTakeRoomUntilTheyEnd(t *testing.T) {
	store := spill.NewStore(t.TempDir(), limit)
	room := store.Room()
	if err := errors.Join(store.Reserve("a line", 1000), store.Reserve("a line", 3000), store.Reserve("a window", 500)); err != nil {
		t.Fatal(err)
	}
	if _, refused := errors.AsType[*spill.CapError](store.Reserve("a table", limit)); !refused {
		t.Error("the whole cap was reserved")
	}
	if taken := room - store.Room(); taken != 3500 || store.Afford("the weights", room) == nil {
		t.Errorf("%d bytes are taken, want 3500", taken)
	}
	store.EndReservations()
	if err := store.Afford("the weights", room); err != nil {
		t.Error(err)
	}
}

func TestReplayGivesAStreamAgain(t *testing.T) {
	for _, size := range []int{1000, 5 << 20} { // in memory, and on disk
		want := make([]byte, size)
		_, _ = rand.NewChaCha8([32]byte{}).Read(want)
		replay := spill.NewStore(t.TempDir(), limit).Replay(bytes.NewBuffer(want))
		for _, from := range []int64{700, 0} {
			if got, err := io.ReadAll(io.NewSectionReader(replay, from, limit)); err != nil || !bytes.Equal(got, want[from:]) {
				t.Errorf("from byte %d of %d, it gives %d other bytes (%v)", from, size, len(got), err)
			}
		}
		replay.Close()
	}
}
