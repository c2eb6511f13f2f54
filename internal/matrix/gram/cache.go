package gram

import (
	"sync"

	"github.com/descent/descent/internal/kernel"
)

// A cache keeps the values of recent rows with the columns of one class. Several threads may use it.
type cache struct {
	length, capacity int // of a slot, and in slots
	arena            *kernel.Arena

	mutex sync.Mutex
	ofRow map[int]*slot
	free  []*slot
	// A hand goes round all the slots, and takes the first that has not been used since it last came by.
	all  []*slot
	hand int
}

type slot struct {
	values   []float32
	row      int
	users    int
	isRecent bool
}

// take returns a slot for each row, and the places of those that the caller must fill. It must give them back.
func (c *cache) take(rows []int) (slots []*slot, empty []int) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	slots = make([]*slot, len(rows))
	for k, row := range rows {
		if slots[k] = c.ofRow[row]; slots[k] != nil {
			slots[k].users++
		}
	}
	for k, row := range rows {
		if slots[k] == nil {
			slots[k], empty = c.vacant(), append(empty, k)
			slots[k].row, slots[k].users = row, 1
		}
	}
	return slots, empty
}

// has reports whether a row is kept just now.
func (c *cache) has(row int) bool {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.ofRow[row] != nil
}

// vacant goes beyond the capacity only if every slot is in use.
func (c *cache) vacant() *slot {
	if last := len(c.free) - 1; last >= 0 {
		s := c.free[last]
		c.free = c.free[:last]
		return s
	}
	for tries := 0; len(c.all) >= c.capacity && tries < 2*len(c.all); tries++ {
		c.hand = (c.hand + 1) % len(c.all)
		s := c.all[c.hand]
		if s.users == 0 && !s.isRecent {
			delete(c.ofRow, s.row)
			return s
		}
		s.isRecent = false
	}
	c.all = append(c.all, &slot{values: kernel.Carve[float32](c.arena, c.length)})
	return c.all[len(c.all)-1]
}

func (c *cache) giveBack(slots []*slot) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for _, s := range slots {
		s.users, s.isRecent = s.users-1, true
		if kept := c.ofRow[s.row]; kept == nil {
			c.ofRow[s.row] = s
		} else if kept != s { // another thread has filled the same row meanwhile
			c.free = append(c.free, s)
		}
	}
}

// forget frees the slots of a range of rows, which no thread is using.
func (c *cache) forget(from, to int) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for row := from; row < to; row++ {
		if s := c.ofRow[row]; s != nil {
			delete(c.ofRow, row)
			c.free = append(c.free, s)
		}
	}
}
