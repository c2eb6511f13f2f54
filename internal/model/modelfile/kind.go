package modelfile

import (
	"strings"

	"github.com/descent/descent/internal/base/outfile"
)

// Kind is that of a model's file, even a damaged one or one of another version.
var Kind = outfile.Kind{Name: "a model", Recognise: func(start []byte) bool {
	return strings.HasPrefix(signature, string(start[:min(len(start), len(signature))]))
}}
