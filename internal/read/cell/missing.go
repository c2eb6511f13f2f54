package cell

import "slices"

// lower returns a short cell in ASCII lower case, and nothing for a long one.
func lower(into *[9]byte, b []byte) []byte {
	if len(b) > len(into) {
		return into[:1]
	}
	for k, c := range b {
		into[k] = c
		if c-'A' < 26 {
			into[k] |= 0x20
		}
	}
	return into[:len(b)]
}

// Missing is how a missing value is named.
const Missing = "(missing)"

// UsualMissing and UsualVague list, in lower case, what IsMissing and IsVague accept.
// Those spell the words out again because a switch is several times faster than a search.
var (
	UsualMissing = []string{"", "na", "n/a", "n.a.", "nan", "-nan", "nat", "null", "?", "#n/a", "<na>", `\n`, Missing}
	UsualVague   = []string{"none", "nil", "missing", "-", "--", "–", "—", ".", ".."}
)

// IsMissing reports whether a trimmed cell is on the usual list of cells with no value.
func IsMissing(b []byte) bool {
	switch string(lower(new([9]byte), b)) {
	case "", "na", "n/a", "n.a.", "nan", "-nan", "nat", "null", "?", "#n/a", "<na>", `\n`, Missing:
		return true
	}
	return false
}

// IsVague reports whether a trimmed cell means "missing" among numbers or dates,
// though it may be a value among categories.
func IsVague(b []byte) bool {
	switch string(lower(new([9]byte), b)) {
	case "none", "nil", "missing", "-", "--", "–", "—", ".", "..":
		return true
	}
	return false
}

// IsAbsent reports whether a trimmed cell is missing or vague.
func IsAbsent(b []byte) bool { return IsMissing(b) || IsVague(b) }

// A MissingRule says which cells of one column have no value. A nil one is the usual list.
type MissingRule struct {
	// folded and numbers are the user's own list. An empty cell is on every list.
	folded  map[string]bool
	numbers []float64
	words   []string // as the user wrote them
	// codes are on the usual list, but are values in this column.
	codes []string
}

// MissingWords returns the rule that takes some words in place of the usual list.
// They match as categories do, and a number matches however it is written.
func MissingWords(words []string) *MissingRule {
	rule := &MissingRule{folded: map[string]bool{"": true, Missing: true}, words: words}
	for _, word := range words {
		trimmed := Trim([]byte(word))
		rule.folded[string(Fold(nil, trimmed))] = true
		if r := Number(trimmed); r.Valid() {
			rule.numbers = append(rule.numbers, r.Either())
		}
	}
	return rule
}

// MissingExcept returns the rule that takes some codes off the usual list.
func MissingExcept(codes []string) *MissingRule {
	if len(codes) == 0 {
		return nil
	}
	return &MissingRule{codes: codes}
}

// HasOwnWords reports whether the usual list is replaced. Only then can a cell
// that reads as a number or a date be missing.
func (m *MissingRule) HasOwnWords() bool { return m != nil && m.folded != nil }

// Words returns the user's own list, if there is one.
func (m *MissingRule) Words() []string {
	if m == nil {
		return nil
	}
	return m.words
}

// Numbers returns those of the Words that are numbers.
func (m *MissingRule) Numbers() []float64 {
	if m == nil {
		return nil
	}
	return m.numbers
}

// IsMissing reports whether a trimmed cell has no value.
func (m *MissingRule) IsMissing(b []byte) bool {
	switch {
	case m == nil:
		return IsMissing(b)
	case m.folded == nil:
		return IsMissing(b) && !slices.Contains(m.codes, string(b))
	}
	var short [64]byte
	if len(b) <= len(short) {
		return m.isListed(Fold(short[:0], b), b)
	}
	scratch := foldBuffers.Get().(*[]byte)
	defer foldBuffers.Put(scratch)
	*scratch = Fold((*scratch)[:0], b)
	return m.isListed(*scratch, b)
}

func (m *MissingRule) isListed(folded, b []byte) bool {
	return m.folded[string(folded)] || m.numbers != nil && slices.Contains(m.numbers, Number(b).Either())
}

// IsVague reports whether a trimmed cell is missing only among numbers or dates.
func (m *MissingRule) IsVague(b []byte) bool { return !m.HasOwnWords() && IsVague(b) }

// IsAbsent reports whether a trimmed cell is missing or vague.
func (m *MissingRule) IsAbsent(b []byte) bool { return m.IsMissing(b) || m.IsVague(b) }

// A CodeShape is a family of short codes, some of which are spelled like a missing cell.
type CodeShape uint8

// The shapes.
const (
	NoCode        CodeShape = iota
	TwoCapitals             // countries, continents and sales regions
	ThreeCapitals           // airports
	Symbol                  // chemical elements
)

// Lookalikes returns the codes of a shape that are on the usual list of missing cells.
func (s CodeShape) Lookalikes() []string {
	switch s {
	case TwoCapitals:
		return []string{"NA"}
	case ThreeCapitals:
		return []string{"NAN", "NAT"}
	case Symbol:
		return []string{"Na"}
	}
	return nil
}

// ShapeOf returns the family of codes that a word looks like one of.
func ShapeOf(word []byte) CodeShape {
	isCapital := func(at int) bool { return word[at]-'A' < 26 }
	switch string(word) {
	case "EMEA", "APAC", "APJ", "LATAM", "MENA", "ANZ", "ROW": // the regions that stand beside NA
		return TwoCapitals
	}
	switch {
	case len(word) == 2 && isCapital(0) && isCapital(1):
		return TwoCapitals
	case len(word) == 3 && isCapital(0) && isCapital(1) && isCapital(2):
		return ThreeCapitals
	case len(word) == 2 && isCapital(0) && word[1]-'a' < 26:
		return Symbol
	}
	return NoCode
}
