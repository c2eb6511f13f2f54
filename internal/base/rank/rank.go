// Package rank finds the largest of some numbers without sorting them all.
package rank

import "math"

// An Item is a number, and its place in some list.
type Item struct {
	Value float64
	At    int
}

// Largest moves the k largest items to the front, in no order, and returns them. It is Hoare's selection.
func Largest(items []Item, k int) []Item {
	if k >= len(items) {
		return items
	}
	for low, high := 0, len(items)-1; low < high; {
		pivot, i, j := items[(low+high)/2].Value, low, high
		for i <= j {
			for items[i].Value > pivot {
				i++
			}
			for items[j].Value < pivot {
				j--
			}
			if i <= j {
				items[i], items[j] = items[j], items[i]
				i, j = i+1, j-1
			}
		}
		if j < k {
			low = i
		}
		if k < i {
			high = j
		}
	}
	return items[:k]
}

// Top returns the k largest values in order, with the earlier first in a tie. It reuses a buffer, and suits a small k.
func Top(buffer []Item, values []float64, k int) []Item {
	top := buffer[:0]
	least := math.Inf(-1) // that a value must exceed, once there are k
	for at, value := range values {
		if !(value > least) && len(top) == k || k == 0 {
			continue
		}
		if len(top) < k {
			top = append(top, Item{})
		}
		place := len(top) - 1
		for ; place > 0 && top[place-1].Value < value; place-- {
			top[place] = top[place-1]
		}
		top[place] = Item{value, at}
		least = top[len(top)-1].Value
	}
	return top
}
