package serve

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/descent/descent/internal/base/text"
	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/internal/model"
	"github.com/descent/descent/internal/read/format"
)

// A request has its instances under one of the keys that KServe and MLflow know.
type request struct {
	Instances []json.RawMessage `json:"instances"`
	Inputs    []json.RawMessage `json:"inputs"`
	Records   []json.RawMessage `json:"dataframe_records"`
	Split     *struct {
		Columns []string          `json:"columns"`
		Data    []json.RawMessage `json:"data"`
	} `json:"dataframe_split"`
}

var errShape = errors.New(`the body must be a JSON object such as {"instances": [{"age": 40}]}`)

// parse returns the instances of a body.
func (r *request) parse(body []byte) (instances []json.RawMessage, err error) {
	*r = request{}
	err = json.Unmarshal(bytes.TrimPrefix(body, []byte("\uFEFF")), r)
	switch _, isSyntax := errors.AsType[*json.SyntaxError](err); {
	case isSyntax:
		return nil, fmt.Errorf("the body is not JSON: %w", err)
	case !utf8.Valid(body):
		return nil, errors.New("the body is not UTF-8 text")
	case err != nil || r.Instances == nil && r.Inputs == nil && r.Records == nil && r.Split == nil:
		return nil, errShape
	case r.Split == nil:
		return slices.Concat(r.Instances, r.Inputs, r.Records), nil
	}
	for k, row := range r.Split.Data {
		if r.Split.Columns == nil {
			break
		}
		if r.Split.Data[k], err = objectOf(r.Split.Columns, row); err != nil {
			return nil, fmt.Errorf("instance %d: %w", k, err)
		}
	}
	return r.Split.Data, nil
}

// inputsOf names the columns that a table's model reads, in their order.
func inputsOf(t *feature.Table) (columns []string) {
	for at, c := range t.Columns {
		if at != t.Target && !t.IsWeight(at) && c.Why != feature.TheGroup {
			columns = append(columns, c.Name)
		}
	}
	return columns
}

// objectOf gives the cells of a list their names.
func objectOf(columns []string, list []byte) ([]byte, error) {
	var cells []json.RawMessage
	if json.Unmarshal(list, &cells) != nil || len(cells) != len(columns) {
		return nil, fmt.Errorf("a list must have %s: %s", text.Plural(len(columns), "cell"), text.List(columns))
	}
	object := map[string]json.RawMessage{}
	for at, name := range columns {
		object[name] = cells[at]
	}
	return json.Marshal(object)
}

func formatOf(m *model.Model) string {
	if m.Schema.Coding().VW != nil {
		return format.VW
	}
	return format.LIBSVM
}

// writeLine writes an instance as one row of a file in the model's format.
func writeLine(lines *bytes.Buffer, m *model.Model, instance []byte) (err error) {
	var line string
	switch coding := m.Schema.Coding(); {
	case coding.Table != nil:
		return errors.New("the model is of a table, so an instance is an object of cells")
	case m.Fit.HasOffset:
		return errors.New("the model needs each row's offset, which only a table's column can give")
	case instance[0] == '"':
		err = json.Unmarshal(instance, &line)
	case coding.VW != nil:
		return errors.New("the model is of VW data, so an instance is a line or an object")
	default:
		line, err = pairsOf(m, instance)
	}
	if strings.ContainsAny(strings.TrimRight(line, "\r\n"), "\r\n") {
		return errors.New("an instance must be one line")
	}
	// A file's reader would pass over a line with nothing in it.
	if line = strings.TrimRight(line, "\r\n"); formatOf(m) == format.VW && strings.TrimSpace(line) == "" {
		line = "|"
	} else if start := strings.TrimSpace(line); formatOf(m) == format.LIBSVM && (start == "" || start[0] == '#') {
		line = "0"
	}
	lines.WriteString(line + "\n")
	return err
}

// pairsOf writes a list of numbers as a LIBSVM row, or an object whose keys are indices or the names of a matrix's columns.
func pairsOf(m *model.Model, instance []byte) (string, error) {
	var list []*float64
	var object map[string]*float64
	if instance[0] == '[' && json.Unmarshal(instance, &list) == nil {
		span := m.Schema.Span()
		if span != nil && len(list) < int(span[1]) || m.ColumnNames != nil && len(list) != len(m.ColumnNames) {
			return "", fmt.Errorf("the list has %s, but the training data had %d columns", text.Plural(len(list), "number"), slices.Max(append(span, 0)))
		}
		first := int(slices.Min(append(span, 1))) // as in Coefficients
		object = make(map[string]*float64, len(list))
		for column, x := range list {
			object[strconv.Itoa(first+column)] = x
		}
	} else if instance[0] != '{' || json.Unmarshal(instance, &object) != nil {
		return "", errors.New("an instance must be a LIBSVM line, or a list or an object of numbers")
	}
	var line []byte
	for _, key := range slices.Sorted(maps.Keys(object)) {
		index, err := strconv.ParseUint(key, 10, 32)
		if column := slices.Index(m.ColumnNames, key); column >= 0 && list == nil {
			index, err = uint64(column+1), nil
		}
		if err != nil || object[key] == nil {
			return "", fmt.Errorf("column %s: this is not an index with a number", text.Quote(key))
		}
		line = fmt.Appendf(line, "%d:%v ", index, *object[key])
	}
	return string(line), nil
}
