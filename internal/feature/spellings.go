package feature

import (
	"bytes"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/descent/descent/internal/feature/names"
	"github.com/descent/descent/internal/read/cell"
)

// An ONNX graph can match strings only against a list, so this file lists the ways
// to spell a column's categories.

// commonMissing are the missing cells in the forms that programs write them.
var commonMissing = []string{"NA", "N/A", "NaN", "NULL", "None", "#N/A", "<NA>", `\N`}

// variations are the changes, as text to put before and after a name, that are listed for every name.
var variations = [][2]string{{"", ""}, {" ", ""}, {"", " "}, {" ", " "}, {"", "."}, {" ", "."}}

// NoteSpelling records a cell of the training data, unless a graph would list it anyway.
func (c *Categories) NoteSpelling(raw []byte) {
	name := bytes.TrimSuffix(bytes.TrimPrefix(raw, []byte(" ")), []byte(" "))
	_, isName := c.Names.Find(name)
	if isName || slices.Contains(cell.UsualMissing, string(name)) || slices.Contains(commonMissing, string(name)) {
		return
	}
	if c.Spellings == nil {
		c.Spellings = &names.Table{}
	}
	c.Spellings.Add(raw)
}

// spellings returns the cells that a graph matches exactly.
func (c *Column) spellings() (all []string) {
	stems := slices.Concat(cell.UsualMissing, cell.UsualVague, commonMissing, c.missing.Words())
	if _, isTruths := c.Categories.findTruth(true); isTruths {
		stems = append(stems, "true", "false", "1", "0", "1.0", "0.0")
	}
	for category := range uint32(c.Categories.Len()) {
		name := c.Categories.Name(category)
		stems = append(stems, name, string(cell.Tidy(nil, []byte(name))))
		if _, err := strconv.Atoi(name); err == nil {
			stems = append(stems, name+".0") // as pandas writes whole numbers in a column with gaps
		}
	}
	for _, stem := range stems {
		for _, form := range slices.Compact([]string{strings.ToLower(stem), stem, strings.ToUpper(stem)}) {
			for _, v := range variations {
				all = append(all, v[0]+form+v[1])
			}
		}
	}
	for k := 0; c.Categories.Spellings != nil && k < c.Categories.Spellings.Len(); k++ {
		all = append(all, string(c.Categories.Spellings.Name(uint32(k))))
	}
	return all
}

// lookupTables maps spellings to their categories, or to unseen, or if missing to unseen + 1. A cell is looked up
// first in exact, and then, in ASCII lower case, in lowered. So a spelling goes in
// lowered only if letter case makes no difference to its category.
func (c *Column) lookupTables(unseen int64) (exact, lowered map[string]int64) {
	categoryOf := func(spelling string) int64 {
		if category, known := c.Find(cell.Trim([]byte(spelling))); known {
			return int64(category)
		}
		if c.missing.IsAbsent(cell.Trim([]byte(spelling))) {
			return unseen + 1
		}
		return unseen
	}
	exact = map[string]int64{}
	lowered = map[string]int64{}
	for _, spelling := range c.spellings() {
		category := categoryOf(spelling)
		lower := mapASCII(unicode.ToLower, spelling)
		if category != categoryOf(lower) || category != categoryOf(mapASCII(unicode.ToUpper, spelling)) {
			exact[spelling] = category
			continue
		}
		lowered[lower] = category
		if spelling == "" || c.Categories.has(strings.TrimSpace(spelling)) || !isASCII(spelling) {
			exact[spelling] = category // so that these do not depend on a runtime's idea of lower case
		}
	}
	return exact, lowered
}

func isASCII(s string) bool {
	return !strings.ContainsFunc(s, func(r rune) bool { return r > unicode.MaxASCII })
}

// mapASCII changes only a string's ASCII characters.
func mapASCII(change func(rune) rune, s string) string {
	changed := []byte(s)
	for k, c := range changed {
		if c <= unicode.MaxASCII {
			changed[k] = byte(change(rune(c)))
		}
	}
	return string(changed)
}
