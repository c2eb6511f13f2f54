package cli

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/descent/descent/internal/base/outfile"
	"github.com/descent/descent/internal/base/text"
	"github.com/descent/descent/internal/report/compare"
)

// resultKinds has what -o may replace, for each command whose result is not a model.
var resultKinds = map[string]outfile.Kind{
	"predict": {Name: "a file of predictions", Recognise: arePredictions},
	"export":  {Name: "an exported model", Recognise: exportStart.Match},
	"report":  {Name: "a report", Recognise: reportStart.Match},
	"path":    {Name: "a path", Recognise: isPath},
	"compare": {Name: "a plot from compare", Recognise: compare.IsPlot},
}

// sparkLogTitle is the first line of a --spark-log.
const sparkLogTitle = "What Spark printed for descent:\n"

var sparkLogKind = outfile.Kind{Name: "a log from descent spark", Recognise: func(start []byte) bool {
	return bytes.HasPrefix(start, []byte(sparkLogTitle))
}}

var (
	// These are JSON, LIBLINEAR, LIBSVM, and ONNX with its version and then its producer.
	exportStart = regexp.MustCompile(`^(\{\s*"classes":\s*(\[|null)|solver_type \w+\nnr_class |svm_type \w+\nkernel_type |\x08.\x12\x07descent)`)
	reportStart = regexp.MustCompile(`^\s*<!doctype html>\s*<html lang="en">\s*<head>\s*<meta charset="utf-8">\s*<meta http-equiv="Content-Security-Policy" content="default-src 'none'`)
	// These may follow the column of predictions. Kept columns come before it.
	predictedColumn = regexp.MustCompile(`^(p_|score_|(score|lower|upper|margin|slack|label_\d+|feature_\d+|contribution_\d+)$)`)
)

func arePredictions(start []byte) bool {
	header, err := csv.NewReader(bytes.NewReader(start)).Read()
	if bytes.HasPrefix(start, []byte("{")) {
		header, err = keysOfFirstLine(start)
	}
	if err != nil {
		return false
	}
	for _, name := range slices.Backward(header) {
		if !predictedColumn.MatchString(name) {
			return name == "prediction"
		}
	}
	return false
}

// keysOfFirstLine returns, in order, the keys of a JSON object.
func keysOfFirstLine(start []byte) (keys []string, err error) {
	decoder := json.NewDecoder(bytes.NewReader(start))
	for _, err = decoder.Token(); err == nil && decoder.More(); err = decoder.Decode(new(json.RawMessage)) {
		key, _ := decoder.Token() // the next call has the same error
		keys = append(keys, fmt.Sprint(key))
	}
	return keys, err
}

// checkOutput finds out, before any long work, whether output could write to path.
func checkOutput(c *cobra.Command, path string, inputs []string) error {
	if path == "" || path == "-" {
		return nil
	}
	return resultKinds[c.Name()].Check(path, inputs...)
}

// output sends a result to the file at path, or to standard output if there is none.
func output(c *cobra.Command, path string, inputs []string, fill func(io.Writer) error) error {
	if path == "" || path == "-" {
		return fill(shownAsText(c.OutOrStdout()))
	}
	if err := checkOutput(c, path, inputs); err != nil {
		return err
	}
	return outfile.Write(c.Context(), path, fill)
}

// shownAsText returns a writer that keeps a user's text from commanding a terminal, if w is one.
func shownAsText(w io.Writer) io.Writer {
	if file, isFile := w.(*os.File); isFile && term.IsTerminal(int(file.Fd())) {
		return harmlessWriter{w}
	}
	return w
}

type harmlessWriter struct{ io.Writer }

func (w harmlessWriter) Write(p []byte) (int, error) {
	_, err := io.WriteString(w.Writer, text.Harmless(string(p)))
	return len(p), err
}

// divertMessages keeps the summary and warnings out of a result that -o sends to
// standard output or standard error.
func divertMessages(c *cobra.Command) {
	flag := c.Flags().Lookup("output")
	if flag == nil {
		return
	}
	toOut := outfile.Mixes(flag.Value.String(), os.Stdout)
	toErr := outfile.Mixes(flag.Value.String(), os.Stderr)
	_, isResult := resultKinds[c.Name()]
	switch {
	case toOut && toErr && isResult: // a log that takes everything
	case toOut && toErr:
		c.SetOut(io.Discard)
		c.SetErr(io.Discard)
	case toOut:
		c.SetOut(os.Stderr)
	case toErr:
		c.SetErr(os.Stdout)
	}
}
