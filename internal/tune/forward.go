package tune

import (
	"fmt"
	"math"
	"slices"

	"github.com/descent/descent/internal/base/text"
	"github.com/descent/descent/internal/matrix/block"
)

const (
	// firstOrigin is the share of the rows that the first fold learns from. With fewer, the folds would
	// be unlike the final model: they would want a stronger penalty, and might never see a season.
	firstOrigin = 0.4
	// horizon is the share of the rows that each fold is tested on. A model is usually in use for about a quarter
	// as long as its history, and its error grows all that time. So the folds' tests overlap.
	horizon = 0.2
	// timeSample is how many rows are sorted to find the folds' times.
	timeSample = 1 << 16
)

// A forward split tests each fold on the rows that come next after all those that it learned from.
type forward struct {
	// data has each row's time as its group, which copies with other features share. A row
	// whose group is 0 is learned from in every fold.
	data    *block.Set
	windows []window
}

// A window is the times that a fold is tested on: from the first, up to but not including the second.
type window [2]float32

// timeGroup stores a time in a group, which is never 0.
func timeGroup(time float32) uint64 { return 1<<32 | uint64(math.Float32bits(time)) }

func goForward(rows *block.Set, column *timeColumn, areClasses bool, folds int) (*forward, error) {
	f := &forward{windows: windowsOf(column.sortedSample(rows), folds)}
	if f.windows == nil {
		return nil, fmt.Errorf("all the rows have one %s, so none is later than another", text.Quote(column.name))
	}
	earliest := earliestOfClasses(rows, column, areClasses)
	f.data = rows.Regroup(func(b *block.Block, i, row int) uint64 {
		time, isPresent := column.of(b.Row(i))
		if first, isClass := earliest[b.Label[i]]; !isPresent || isClass && first.row == row {
			return 0
		}
		return timeGroup(time)
	})
	f.windows = slices.DeleteFunc(f.windows, func(w window) bool { return f.data.Filter(w.holds).Rows() == 0 })
	if len(f.windows) == 0 {
		return nil, fmt.Errorf("too few rows are later in %s than the others", text.Quote(column.name))
	}
	return f, nil
}

// windowsOf takes sorted times. Rows of one time are never parted, so there may be fewer windows than folds.
func windowsOf(times []float32, folds int) (windows []window) {
	if len(times) == 0 {
		return nil
	}
	never := float32(math.Inf(1))
	// from returns the time at some share of the rows or, if that is not after another, the next that is.
	from := func(share float64, after float32) float32 {
		next, _ := slices.BinarySearch(times, math.Nextafter32(after, never))
		if at := max(next, int(math.Round(share*float64(len(times))))); at < len(times) {
			return times[at]
		}
		return never
	}
	for k := range folds {
		origin := firstOrigin + (1-horizon-firstOrigin)*float64(k)/float64(folds-1)
		start := from(origin, times[0])
		if last := len(windows) - 1; last >= 0 && windows[last][0] == start {
			windows = windows[:last]
		}
		if start != never {
			windows = append(windows, window{start, from(origin+horizon, start)})
		}
	}
	return windows
}

type timedRow struct {
	time float32
	row  int
}

// earliestOfClasses returns the first row of each class, which every fold needs so as to know the class.
func earliestOfClasses(rows *block.Set, column *timeColumn, areClasses bool) map[float64]timedRow {
	if !areClasses {
		return nil
	}
	earliest, row := map[float64]timedRow{}, 0
	for _, b := range rows.All() {
		for i, label := range b.Label {
			time, isPresent := column.of(b.Row(i))
			if first, seen := earliest[label]; isPresent && (!seen || time < first.time) {
				earliest[label] = timedRow{time, row}
			}
			row++
		}
	}
	return earliest
}

func timeOf(b *block.Block, i int) float32 {
	if b.Group[i] == 0 {
		return float32(math.Inf(-1))
	}
	return math.Float32frombits(uint32(b.Group[i]))
}

func (w window) holds(b *block.Block, i, _ int) bool {
	return w[0] <= timeOf(b, i) && timeOf(b, i) < w[1]
}

func (f *forward) divide(rows *block.Set, fold int) (training, heldOut *block.Set) {
	w := f.windows[fold]
	return rows.Filter(func(b *block.Block, i, _ int) bool { return timeOf(b, i) < w[0] }), rows.Filter(w.holds)
}
