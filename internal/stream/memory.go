package stream

import (
	"errors"
	"fmt"
	"math/bits"
	"slices"

	"github.com/descent/descent/internal/base/spill"
	"github.com/descent/descent/internal/base/text"
	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/internal/matrix/block"
	"github.com/descent/descent/internal/model"
)

// Bytes returns the memory that a learner for indices below size takes with a given number of features and scores, when it is
// also being saved.
func Bytes(size int64, features, scores int) int64 {
	return placesBytes(size, features) + int64(features)*bytesPerFeature(scores)
}

// bytesPerFeature counts, for each score, up to 24 bytes with as much again to grow into, and 32 in a snapshot.
func bytesPerFeature(scores int) int64 { return int64(32 + 80*scores) }

// BytesToResume bounds Bytes for the learner of a model's file, where a feature has 8 bytes and 24 for each score.
func BytesToResume(size, fileBytes int64) int64 {
	return Bytes(size, int(fileBytes/(8+24)), 1)
}

// An OutgrownError says that a stream's weights no longer fit in memory.
type OutgrownError struct {
	room             int64
	size             int64
	features, scores int
	ofClasses        bool
}

// Afford returns an *OutgrownError unless the store has room for a learner of a given number of features and classes. A
// regression has no classes.
func Afford(store *spill.Store, size int64, features, classes int) error {
	scores := model.ScoresFor(classes)
	if Bytes(size, features, scores) <= store.Room() {
		return nil
	}
	return &OutgrownError{store.Room(), size, features, scores, classes > 0}
}

// Error names no cap, since rows that have yet to come may bring any number of features and classes.
func (e *OutgrownError) Error() string {
	// Less than three quarters of a cap is room for weights.
	const step, capPerByte = 100_000, 1.5
	message := fmt.Sprintf("the weights of %s have outgrown the memory.\n"+
		"How much the whole stream needs is not known until it ends; each %s more features take about %.0fMiB of --memory",
		describe(e.features, e.scores), text.Count(step), capPerByte*step*float64(bytesPerFeature(e.scores))/(1<<20))
	if fitting := bits.Len64(uint64(max(0, e.room)/Bytes(1, 1, e.scores))) - 1; fitting > 0 {
		message += fmt.Sprintf(".\nUnless more classes appear, a new model with --hash-bits %d fits in this cap whatever comes", fitting)
	}
	return message
}

func describe(features, scores int) string {
	if scores == 1 {
		return text.Plural(features, "feature")
	}
	return fmt.Sprintf("%s in %s classes", text.Plural(features, "feature"), text.Count(scores))
}

// Unseen counts the features that loading a block would add.
func (s *sgd) Unseen(b *block.Block) int {
	s.ends = b.Unpack(&s.rows, s.ends)
	unseen := slices.DeleteFunc(s.rows.Index, func(index uint32) bool { return s.places.find(index) != 0 })
	slices.Sort(unseen)
	return len(slices.Compact(unseen))
}

// A Census counts a stream's features and classes, in a bit for each hash, to find the
// cap that a learner of all of it needs.
type Census struct {
	size     int64
	advice   error
	seen     []uint64
	features int
	classes  map[string]bool // nil for a regression

	rows feature.Entries
	ends []int
}

// NewCensus returns a census of the stream that outgrew its memory.
func NewCensus(outgrown *OutgrownError) *Census {
	c := &Census{size: outgrown.size, seen: make([]uint64, outgrown.size/64+1)}
	if outgrown.ofClasses {
		c.classes = map[string]bool{}
	}
	return c
}

// AddModel counts what the model that the stream goes on from has.
func (c *Census) AddModel(indices []uint32, classes []string) {
	c.addFeatures(indices)
	for _, name := range classes {
		c.classes[name] = true
	}
}

// Add counts some rows.
func (c *Census) Add(set *block.Set) error {
	for _, b := range set.Blocks() {
		c.ends = b.Unpack(&c.rows, c.ends)
		c.addFeatures(c.rows.Index)
		for i := 0; i < b.Len() && c.classes != nil; i++ {
			c.classes[set.LabelName(b.Label[i])] = true
		}
		if len(c.classes) > model.MaxClasses {
			return errors.New("there are too many classes")
		}
	}
	// The store is asked now, while it knows what the reader takes.
	scores := model.ScoresFor(len(c.classes))
	c.advice = set.Home().Store.Afford("the weights of "+describe(c.features, scores), Bytes(c.size, c.features, scores))
	return nil
}

func (c *Census) addFeatures(indices []uint32) {
	for _, index := range indices {
		if bit := uint64(1) << (index % 64); c.seen[index/64]&bit == 0 {
			c.seen[index/64] |= bit
			c.features++
		}
	}
}

// Advice returns the error that names the cap for all that was counted.
func (c *Census) Advice() error { return c.advice }
