package feature

import (
	"slices"
	"strings"

	"github.com/descent/descent/internal/base/option"
)

// A Request says which expansions the user wants of a table. The zero value is none.
type Request struct {
	Kinds []string
	// Optional says that they are only for a search to try. A plain fit has none of them.
	Optional bool
}

// ParseRequest reads a list of kinds, or one of the words none, all and auto. An empty list
// is auto without characters, which alone would slow the reading of rows that are never searched.
func ParseRequest(words []string) (Request, error) {
	switch strings.Join(words, ",") {
	case "":
		return Request{Kinds: slices.DeleteFunc(expansionKinds(), func(kind string) bool { return kind == Characters }), Optional: true}, nil
	case "auto":
		return Request{Kinds: expansionKinds(), Optional: true}, nil
	case "all":
		return Request{Kinds: expansionKinds()}, nil
	case "none":
		return Request{}, nil
	}
	for _, word := range words {
		if !slices.Contains(expansionKinds(), word) {
			return Request{}, option.Errorf("%s takes any of %s; or else one of all, none and auto; not %q",
				option.Name("Expand"), strings.Join(expansionKinds(), ", "), word)
		}
	}
	isUnwanted := func(kind string) bool { return !slices.Contains(words, kind) }
	return Request{Kinds: slices.DeleteFunc(expansionKinds(), isUnwanted)}, nil
}

// Has reports whether a kind is wanted, or is to be tried.
func (r Request) Has(kind string) bool { return slices.Contains(r.Kinds, kind) }

// IsNamed reports whether the user has named some expansion, which every fit must then have.
func (r Request) IsNamed() bool { return !r.Optional && r.Kinds != nil }

// NeedsKnots reports whether the survey must find the quantiles of numbers.
func (r Request) NeedsKnots() bool { return r.Has(Curves) || r.Has(Pairs) }
