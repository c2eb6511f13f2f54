package jsonl

import (
	"bytes"
	"context"
	"fmt"
	"strings"

	"github.com/descent/descent/internal/base/text"
	"github.com/descent/descent/internal/feature/names"
	"github.com/descent/descent/internal/read/fault"
	"github.com/descent/descent/internal/read/format"
	"github.com/descent/descent/internal/read/input"
	"github.com/descent/descent/internal/read/lines"
	"github.com/descent/descent/internal/read/records"
)

// Keys are the columns of some files, in the order that they first appear. The zero value has none.
type Keys struct{ names names.Table }

// List returns the keys, for Add.
func (k *Keys) List() (all [][]byte) {
	for at := range uint32(k.names.Len()) {
		all = append(all, k.names.Name(at))
	}
	return all
}

// Add appends the keys that are new.
func (k *Keys) Add(keys ...[]byte) {
	for _, key := range keys {
		k.names.Add(key)
	}
}

// Names returns those of the columns.
func (k *Keys) Names() (all []string) {
	for _, key := range k.List() {
		all = append(all, strings.ReplaceAll(string(key), keyEnd, "."))
	}
	return all
}

// AddHead adds the keys in a file's head. Reading the rows will come to any fault there.
func (k *Keys) AddHead(file *input.File) { _, _ = k.addLines(file.Head(), new([]member)) }

func (k *Keys) addLines(chunk []byte, scratch *[]member) (int, error) {
	return eachObject(chunk, scratch, func(_ int, members []member) error {
		for at, m := range members {
			if !k.isAt(m.key, at) {
				k.names.Add(m.key)
			}
		}
		return nil
	})
}

// isAt is a quick test, since most lines have their keys in the same order.
func (k *Keys) isAt(key []byte, at int) bool {
	return at < k.names.Len() && string(k.names.Name(uint32(at))) == string(key)
}

// AddAll adds the keys of a whole file, which must be Repeatable.
func (k *Keys) AddAll(ctx context.Context, file *input.File, threads int) error {
	return format.ParseLines(ctx, file, lines.Job{
		Source: fault.Lines(file.Name), Threads: threads,
		NewParser: func() lines.Parser { return &keyFinder{all: k, file: file} },
	})
}

type keyFinder struct {
	all, own *Keys
	file     *input.File
	members  []member
}

func (f *keyFinder) Parse(chunk []byte) (int, error) {
	f.own = &Keys{}
	return f.own.addLines(chunk, &f.members)
}

func (f *keyFinder) Deliver(int) error {
	f.all.Add(f.own.List()...)
	return f.all.reserve(f.file)
}

// reserve finds the memory for a given number of columns. A line may name few of them, so a batch's cells have a bound of
// their own.
func (k *Keys) reserve(file *input.File) error {
	if k.names.Len() > records.MaxColumns {
		return fmt.Errorf("%s has more distinct keys than the limit of %s", file.Name, text.Count(records.MaxColumns))
	}
	if err := file.Store().ReserveTable(int64(k.names.Len()), 0); err != nil {
		return fmt.Errorf("%s: %w", file.Name, err)
	}
	return nil
}

// mostMembers is the most keys that an inner object has as a record. One with more is a map, whose keys are data.
const mostMembers = 1000

// withoutMaps returns the keys with each map as one column, and the names of those.
func (k *Keys) withoutMaps() (columns *Keys, isMap map[string]bool) {
	members := map[string]int{}
	for _, key := range k.List() {
		members[string(outermost(key))]++
	}
	columns, isMap = &Keys{}, map[string]bool{}
	for _, key := range k.List() {
		if members[string(outermost(key))] > mostMembers {
			key = outermost(key)
			isMap[string(key)] = true
		}
		columns.Add(key)
	}
	return columns, isMap
}

func outermost(key []byte) []byte {
	outer, _, _ := bytes.Cut(key, []byte(keyEnd))
	return outer
}
