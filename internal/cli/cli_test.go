package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"descent": func() { os.Exit(Main()) }})
}

// TestScripts runs the sessions in testdata against the real command.
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			examples, err := filepath.Abs("../../examples")
			env.Setenv("EXAMPLES", examples)
			env.Setenv("FIXTURES", filepath.Join(examples, "../internal/model/modelfile/testdata"))
			return err
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"status": status, "field": field},
	})
}

// status CODE ARGS... runs descent and expects an exit status.
func status(ts *testscript.TestScript, _ bool, args []string) {
	got := 0
	if exit, failed := errors.AsType[*exec.ExitError](ts.Exec("descent", args[1:]...)); failed {
		got = exit.ExitCode()
	}
	if strconv.Itoa(got) != args[0] {
		ts.Fatalf("exit status %d, want %s", got, args[0])
	}
}

// field PATH WANT [WITHIN] checks a value in the JSON on standard output. The
// path is keys and positions, joined by slashes.
func field(ts *testscript.TestScript, _ bool, args []string) {
	var value any
	ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &value))
	for key := range strings.SplitSeq(args[0], "/") {
		found := false
		switch v := value.(type) {
		case map[string]any:
			value, found = v[key]
		case []any:
			if at, err := strconv.Atoi(key); err == nil && at < len(v) {
				value, found = v[at], true
			}
		}
		if !found {
			ts.Fatalf("there is no %s", args[0])
		}
	}
	same := fmt.Sprint(value) == args[1]
	if got, isNumber := value.(float64); isNumber && len(args) == 3 {
		want, err := strconv.ParseFloat(args[1], 64)
		ts.Check(err)
		within, err := strconv.ParseFloat(args[2], 64)
		ts.Check(err)
		same = math.Abs(got-want) <= within
	}
	if !same {
		ts.Fatalf("%s is %v, want %s", args[0], value, args[1])
	}
}
