package feature

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/descent/descent/internal/base/text"
	"github.com/descent/descent/internal/read/fault"
	"github.com/descent/descent/internal/read/records"
)

// EncodeRecord appends the entries of one record, whose cells come by name.
func (c *Coding) EncodeRecord(out *Entries, record map[string]string) error {
	keys := slices.Sorted(maps.Keys(record))
	if c.VW != nil {
		return c.encodeNames(out, keys, record)
	}
	cells := make([]string, len(keys))
	for k, key := range keys {
		cells[k] = record[key]
	}
	b, byName := records.Single(keys, cells, c.Table.Notation), *c.Table
	byName.HasHeader = true
	places, err := byName.Bind(b.Layout, Needs{})
	if err != nil {
		return err
	}
	_, err = NewEncoder(NewNamer(c, false), places).Encode(out, b, 0)
	if placed, ok := errors.AsType[*fault.Error](err); ok {
		return fmt.Errorf("column %s: %w", text.Quote(placed.Column), placed.Err)
	}
	return err
}

func (c *Coding) encodeNames(out *Entries, keys []string, record map[string]string) error {
	type named struct {
		name  string
		value float64
	}
	namer, spaces := NewNamer(c, false), map[string][]named{}
	add := func(f named, prefix int) {
		if index, known := namer.Index([]byte(f.name), prefix); known {
			out.Add(index, f.value)
		}
	}
	for _, key := range keys {
		space, name, found := strings.Cut(key, "^")
		if !found {
			space, name = "", key
		}
		f := named{space + "|" + name, 1}
		if value, err := strconv.ParseFloat(record[key], 64); !errors.Is(err, strconv.ErrSyntax) {
			f.value = value
		} else if record[key] != "" {
			f.name += "=" + record[key]
		}
		if !slices.Contains(c.VW.Ignored, space) {
			add(f, len(space)+1)
			spaces[space] = append(spaces[space], f)
		}
	}
	for _, cross := range c.VW.Crosses {
		if len(spaces[cross[0]])*len(spaces[cross[1]]) > MaxProducts {
			return ErrTooManyProducts
		}
		for _, a := range spaces[cross[0]] {
			for _, b := range spaces[cross[1]] {
				if cross[0] != cross[1] || a.name <= b.name {
					add(named{a.name + " " + b.name, a.value * b.value}, 0)
				}
			}
		}
	}
	if !out.Merge(0) {
		return errors.New("a value, or a product of two, is not a number within ±3.4e38")
	}
	return nil
}
