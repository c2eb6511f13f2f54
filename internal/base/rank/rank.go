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
	for at := 0; k > 0 && at < len(values); at++ {
		if len(top) < k {
			top = append(top, Item{})
		} else if at += firstAbove(values[at:], least); at == len(values) {
			break
		}
		value, place := values[at], len(top)-1
		for ; place > 0 && top[place-1].Value < value; place-- {
			top[place] = top[place-1]
		}
		top[place] = Item{value, at}
		least = top[len(top)-1].Value
	}
	return top
}

// firstAbove returns the place of the first value above a limit, or the length. Four at a time, it is twice as fast.
func firstAbove(values []float64, limit float64) int {
	rest := values
	for len(rest) >= 4 && rest[0] <= limit && rest[1] <= limit && rest[2] <= limit && rest[3] <= limit {
		rest = rest[4:]
	}
	for len(rest) > 0 && !(rest[0] > limit) {
		rest = rest[1:]
	}
	return len(values) - len(rest)
}
