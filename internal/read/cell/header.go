package cell

import (
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"
)

var (
	// hump matches a capital that starts a word, as in customerID.
	hump = regexp.MustCompile(`(\p{Ll})(\p{Lu})|(\p{Lu})(\p{Lu}\p{Ll}\p{Ll}|Id)`)
	word = regexp.MustCompile(`\pL+`)
	// rowNumberName matches the headers that programs give to a column of row numbers.
	rowNumberName = regexp.MustCompile(`^(|unnamed:? ?\d+|index|row|__index_level_\d+__)$`)

	// identifierWords end the header of a column whose numbers are only names.
	identifierWords = strings.Fields("id ids uid key idx code zip zipcode postcode barcode")
	// amountWords make such a header that of an amount, as in lines_of_code and visits_per_id.
	amountWords = strings.Fields("of per n num lines total mean avg")
)

func wordsOfHeader(name string) []string {
	return word.FindAllString(strings.ToLower(hump.ReplaceAllString(norm.NFKC.String(name), "$1$3 $2$4")), -1)
}

// LastWord returns the last run of letters in a column's name, in lower case.
func LastWord(name string) string {
	words := wordsOfHeader(name)
	if words == nil {
		return ""
	}
	return words[len(words)-1]
}

// NamesIdentifier reports whether a header is empty, or ends in a word such as id or code.
func NamesIdentifier(header string) bool {
	isAmount := slices.ContainsFunc(wordsOfHeader(header), func(w string) bool { return slices.Contains(amountWords, w) })
	return rowNumberName.Match(Fold(nil, []byte(header))) || slices.Contains(identifierWords, LastWord(header)) && !isAmount
}
