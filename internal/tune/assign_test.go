package tune

import (
	"slices"
	"testing"

	"github.com/descent/descent/dataset"
	"github.com/descent/descent/internal/matrix/block"
)

// numberedRows returns rows whose one feature is valueOf(i), with the class i%10 == 0.
func numberedRows(t *testing.T, count int, valueOf func(i int) int) *block.Set {
	t.Helper()
	var rows dataset.Builder
	for i := range count {
		class := 0.0
		if i%10 == 0 {
			class = 1
		}
		value := float64(1 + valueOf(i))
		if err := rows.Add(class, nil, []float64{value, -value, 2 * value}); err != nil {
			t.Fatal(err)
		}
	}
	return block.Of(rows.Dataset())
}

// foldsOf returns each row's fold.
func foldsOf(t *testing.T, rows *block.Set, folds int, seed uint64) (foldOf []int) {
	t.Helper()
	a, err := assign(rows, []string{"0", "1"}, findCopies(rows), folds, seed)
	if err != nil {
		t.Fatal(err)
	}
	next := a.replay()
	for _, b := range a.data.All() {
		for i := range b.Len() {
			foldOf = append(foldOf, next(b, i))
		}
	}
	for fold := range folds {
		want := len(slices.DeleteFunc(slices.Clone(foldOf), func(own int) bool { return own != fold }))
		training, heldOut := a.divide(a.data, fold)
		if held, kept := heldOut.Rows(), training.Rows(); held != want || kept != len(foldOf)-want {
			t.Errorf("fold %d holds out %d rows and keeps %d; it was assigned %d", fold, held, kept, want)
		}
	}
	return foldOf
}

func TestFoldsAreStratifiedAndFollowTheSeed(t *testing.T) {
	rows := numberedRows(t, 200, func(i int) int { return i })
	foldOf := foldsOf(t, rows, 4, 1)
	var all, rare [4]int
	for i, fold := range foldOf {
		all[fold]++
		if i%10 == 0 {
			rare[fold]++
		}
	}
	if all != [4]int{50, 50, 50, 50} || rare != [4]int{5, 5, 5, 5} {
		t.Errorf("the folds have %v rows, and %v of the rare class", all, rare)
	}
	if !slices.Equal(foldOf, foldsOf(t, rows, 4, 1)) || slices.Equal(foldOf, foldsOf(t, rows, 4, 2)) {
		t.Error("the seed does not decide the folds")
	}
}

func TestCopiesAndGroupsStayTogether(t *testing.T) {
	const distinct = 100
	copied := numberedRows(t, 3*distinct, func(i int) int { return i % distinct })
	grouped := numberedRows(t, 3*distinct, func(i int) int { return i }).
		Regroup(func(_ *block.Block, _, row int) uint64 { return uint64(row % distinct) })
	for name, rows := range map[string]*block.Set{"copies": copied, "groups": grouped} {
		foldOf := foldsOf(t, rows, 5, 0)
		var sizes [5]int
		for i, fold := range foldOf {
			sizes[fold]++
			if fold != foldOf[i%distinct] {
				t.Fatalf("%s: rows %d and %d are in different folds", name, i, i%distinct)
			}
		}
		if sizes != [5]int{60, 60, 60, 60, 60} {
			t.Errorf("%s: the folds have %v rows", name, sizes)
		}
	}
}
