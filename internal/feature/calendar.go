package feature

import (
	"math"
	"strconv"
	"time"
)

// Calendar is the expansion that gives each date its hour, weekday and month.
const Calendar = "calendar"

type calendar struct{}

func (calendar) name() string                                { return Calendar }
func (calendar) owns(f *Factor) bool                         { return f.Part != "" }
func (calendar) aspect(f *Factor) string                     { return string(f.Part) }
func (calendar) label(f *Factor, _ *Column, node int) string { return f.Part.label(node) }

func (calendar) factors(t *Table, columns []int, rows Rows) (all []Factor) {
	for _, at := range columns {
		for _, part := range DateParts {
			if c := &t.Columns[at]; c.Kind == Date {
				all = append(all, Factor{Column: at, Part: part, Local: true, Averaged: c.LacksMissingFeature(), Shares: make([]float64, part.Values())})
			}
		}
	}
	all = weighNodes(t, all, rows)
	for k := range all {
		all[k].Shares = normalise(all[k].Shares)
	}
	return all
}

func (calendar) suits(f *Factor, c *Column, _ bool) bool {
	return c.Kind == Date && f.Nodes() == f.Part.Values()
}

func (calendar) place(f *Factor, cells *CellFinder, days float64) float64 {
	if f.Local {
		days += cells.cells[f.Column].ahead
	}
	return float64(f.Part.Of(days))
}

func (calendar) describe(f *Factor, _ *Column, a *Axis) {
	if f.Local {
		a.Clock = f.Part
	} else {
		a.Part = f.Part
	}
}

// hats is never called, since a graph cannot read a date.
func (calendar) hats(*Factor, *Column, Graph, columnNodes) string { return "" }

// A DatePart is one of the cycles of the calendar.
type DatePart string

// The parts.
const (
	Hour    DatePart = "hour"
	Weekday DatePart = "weekday"
	Month   DatePart = "month"
)

// DateParts lists them.
var DateParts = []DatePart{Hour, Weekday, Month}

// Values returns how many the part has.
func (p DatePart) Values() int {
	switch p {
	case Hour:
		return 24
	case Weekday:
		return 7
	case Month:
		return 12
	}
	return 0
}

// Of returns the part of a date, given in days, counted from midnight, Monday or January.
func (p DatePart) Of(days float64) int {
	const millisecondsPerDay = 86_400_000
	t := time.UnixMilli(int64(math.Round(days * millisecondsPerDay))).UTC()
	switch p {
	case Hour:
		return t.Hour()
	case Weekday:
		return (int(t.Weekday()) + 6) % 7
	}
	return int(t.Month()) - 1
}

func (p DatePart) label(value int) string {
	switch p {
	case Hour:
		return strconv.Itoa(value)
	case Weekday:
		return time.Weekday((value + 1) % 7).String()[:3]
	}
	return time.Month(value + 1).String()[:3]
}
