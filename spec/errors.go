package spec

// An OptionError is an error whose message speaks of options. Find one with errors.As.
type OptionError interface {
	error
	// Options returns their names, in the order of the message. Each is that of a field, or of a function such as C.
	Options() []string
}
