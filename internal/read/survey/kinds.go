package survey

import (
	"regexp"
	"strings"

	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/internal/read/cell"
)

// This file judges a column's kind from its evidence.

// quantity returns Number or Date if the cells are meant as such, and else "".
// Other cells are then mistakes: they are few, or a few words among measurements,
// or no more than the fractions.
func (e *Evidence) quantity() feature.Kind {
	kind, n, measured := feature.Number, e.Numbers, e.Fractions+e.Large
	if e.Dates > n {
		kind, n, measured = feature.Date, e.Dates, e.Dates
	}
	others := e.present() - n
	switch words := len(e.FewWords); {
	case n > others && others <= max(2, e.present()/10),
		others == e.Words && measured >= 10 && (words <= 2 || words < manyWords && measured > others),
		kind == feature.Number && e.Fractions > 0 && e.Fractions >= others:
		return kind
	}
	return ""
}

// isText reports whether cells are several words long, and too varied to be categories.
func (e *Evidence) isText() bool {
	distinct := e.Distinct.count()
	return e.Wordiness >= 2.5*float64(e.present()) && e.Words > 0 && (2*distinct > float64(e.present()) || distinct > 200)
}

// codes returns the cells on the usual list of missing ones that are values here,
// because most of the column's values are codes of their shape: NA among EU and AS.
func (e *Evidence) codes() []string {
	if e.Words <= e.Numbers+e.Dates {
		return nil
	}
	counts := map[cell.CodeShape]int{}
	for _, word := range e.FewWords {
		counts[word.Shape]++
		if 2*counts[word.Shape] > len(e.FewWords) {
			return word.Shape.Lookalikes()
		}
	}
	return nil
}

// isIdentifier reports whether nearly every cell is different, and that is no accident.
func (e *Evidence) isIdentifier(namedSo bool) bool {
	return e.Distinct.count() >= 0.9*float64(e.present()+e.Vague) && (e.present() >= 20 || namedSo && e.present() > 1)
}

var (
	identifierName = regexp.MustCompile(`^(|id[^a-z].*|unnamed:? ?\d+|index|row|__index_level_\d+__)$|(id|code|zip|(^|[^a-z])(ids|key|idx))[^a-z]*$`)
	ordinaryName   = regexp.MustCompile(`(paid|acid|valid|liquid|fluid|solid|rapid|humid|hybrid|lipid|grid|covid|void|medicaid|glycerid|(max|min|last|high|low)bid|roid|noid|moid|of.?code|(^|[^a-z])[bkmal]id)[^a-z]*$`)
	camelHump      = regexp.MustCompile(`([a-z])([A-Z][a-z]{2})`)
)

// namesIdentifier reports whether a header is empty, or like an id or a code.
func namesIdentifier(header string) bool {
	name := string(cell.Fold(nil, []byte(header)))
	words := strings.ToLower(camelHump.ReplaceAllString(header, "$1 $2"))
	return identifierName.MatchString(name) && !ordinaryName.MatchString(name) && !ordinaryName.MatchString(words)
}
