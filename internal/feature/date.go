package feature

// dateTransform treats a date as a number: the days since 1970 began in UTC.
type dateTransform struct{ numberTransform }

func (dateTransform) statistic() Statistic { return DateMoments }

func (dateTransform) summary(*Column, bool) string { return "date, in days" }

// No ONNX operator parses dates.
func (dateTransform) onnx(*Column, columnGraph) (_ columnNodes, ok bool) { return columnNodes{}, false }
