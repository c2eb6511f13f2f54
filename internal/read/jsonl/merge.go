package jsonl

// A Key is one of some Keys, in a form that can be sent to another process.
type Key struct {
	Name     string
	IsNested bool
}

// List returns the keys in order.
func (k *Keys) List() (list []Key) {
	for at, name := range k.Names() {
		list = append(list, Key{name, k.nested[at]})
	}
	return list
}

// AddList adds the keys of a list.
func (k *Keys) AddList(list []Key) {
	for _, key := range list {
		k.Add([]byte(key.Name), key.IsNested)
	}
}
