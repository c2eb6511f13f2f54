package effect

// Labels returns the label on each axis of one of a score's Values.
func (e Effect) Labels(cell int) []string {
	if len(e.Axes) == 1 {
		return []string{e.Axes[0].Label(cell)}
	}
	columns := e.Axes[1].Nodes()
	return []string{e.Axes[0].Label(cell / columns), e.Axes[1].Label(cell % columns)}
}

// Common returns the places among a score's Values of the nodes that a fair share of the rows are
// near. It leaves out rare categories, and a curve's outermost knots, which may be far outliers.
func (e Effect) Common() (cells []int) {
	cells = []int{0}
	for _, a := range e.Axes {
		var wider []int
		for _, cell := range cells {
			for _, node := range a.Common() {
				wider = append(wider, cell*a.Nodes()+node)
			}
		}
		cells = wider
	}
	return cells
}
