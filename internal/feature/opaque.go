package feature

// An Opaque is a schema as the public packages hand it out, with no method that a
// program could call. A *Schema is one.
type Opaque interface{ schema() *Schema }

func (s *Schema) schema() *Schema { return s }

// Of returns the schema behind a dataset.Schema, or nil for nil.
func Of(public Opaque) *Schema {
	if public == nil {
		return nil
	}
	return public.schema()
}
