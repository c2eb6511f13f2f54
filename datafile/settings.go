package datafile

import (
	"github.com/descent/descent/internal/read/survey"
	"github.com/descent/descent/internal/read/table"
)

func init() {
	table.SettingsOf = func(public any) (table.Opening, survey.Choices) {
		o := public.(Options)
		return o.opening(o.Format), o.choices()
	}
}

// opening returns what the options say about opening a table of some format.
func (o Options) opening(kind string) table.Opening {
	return table.Opening{
		Format: kind, Sheet: o.Sheet, Tabs: o.Format == "tsv", Header: o.Header, NoHeader: o.NoHeader,
		Target: o.Target, Notation: o.notation(),
	}
}
