package table

import "github.com/descent/descent/internal/read/survey"

// SettingsOf returns what a datafile.Options, whose Format is known, says about opening a
// table and choosing its columns. Package datafile sets it, for the internal packages that
// are given public options and survey a table themselves.
var SettingsOf func(public any) (Opening, survey.Choices)
