package model

import (
	"reflect"

	"github.com/descent/descent/spec"
)

// A Handle is what a descent.Model embeds. It has no exported names, so only
// [Of] and [Wrap] reach the model inside.
type Handle struct{ model *Model }

func (h *Handle) handle() *Handle { return h }

// A holder is a pointer to a type that embeds a Handle.
type holder[T any] interface {
	*T
	handle() *Handle
}

// Of returns the model inside a *descent.Model, or nil for nil.
func Of[T any, P holder[T]](public P) *Model {
	if public == nil {
		return nil
	}
	return public.handle().model
}

// Wrap returns a model as a public one: Wrap[descent.Model](model).
func Wrap[T any, P holder[T]](model *Model) P {
	public := P(new(T))
	public.handle().model = model
	return public
}

// Behind returns the model inside the Start of some options, or nil if they have none.
func Behind(start spec.Model) *Model {
	public, is := start.(interface{ handle() *Handle })
	if !is || reflect.ValueOf(start).IsNil() {
		return nil
	}
	return public.handle().model
}
