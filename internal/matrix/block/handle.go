package block

// A Handle is what a dataset.Dataset embeds. It has no exported names, so only
// [Of] and [Wrap] reach the set inside.
type Handle struct{ set *Set }

func (h *Handle) handle() *Handle { return h }

// A holder is a pointer to a type that embeds a Handle.
type holder[T any] interface {
	*T
	handle() *Handle
}

// Of returns the set inside a *dataset.Dataset, or nil for nil.
func Of[T any, P holder[T]](public P) *Set {
	if public == nil {
		return nil
	}
	set := public.handle().set
	if set.isClosed() {
		return NewSet(nil, set.schema, nil) // its arrays may be unmapped
	}
	return set
}

// Wrap returns a set as a public data set: Wrap[dataset.Dataset](set).
func Wrap[T any, P holder[T]](set *Set) P {
	public := P(new(T))
	public.handle().set = set
	return public
}
