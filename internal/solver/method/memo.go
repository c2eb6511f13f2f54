package method

// A Memo keeps what methods have worked out about some rows, from one fit to the next. It may
// change how soon a fit ends, but never what that proves. The zero value is empty.
type Memo struct{ values []any }

// Recall returns a memo's value of some type, which is zero at first. With no memo it is always new.
func Recall[T any](m *Memo) *T {
	if m == nil {
		return new(T)
	}
	for _, value := range m.values {
		if own, ok := value.(*T); ok {
			return own
		}
	}
	own := new(T)
	m.values = append(m.values, own)
	return own
}
