package fitting

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/descent/descent/internal/base/option"
)

func TestTheManualHasTheTableOfWays(t *testing.T) {
	ways := []Way{Batch, Search, Path, Steps, Stream, Spark, Kernel, Labels}
	flags, order := map[Way][]string{}, []Way{}
	for _, r := range Restricted {
		if flags[r.Ways] == nil {
			order = append(order, r.Ways)
		}
		flags[r.Ways] = append(flags[r.Ways], "`"+option.Flag(option.Name(r.Name))+"`")
	}
	table := "| flag | `train` | `tune` | `path` | `gd`, `sgd`, `asgd` | `--stream` | `spark` | `--kernel` | many labels |\n|---|---|---|---|---|---|---|---|---|\n"
	for _, taken := range order {
		table += "| " + strings.Join(slices.DeleteFunc(flags[taken], func(flag string) bool { return flag == "`--classes`" }), ", ")
		for _, way := range ways {
			table += map[bool]string{true: " | ✓", false: " |"}[taken&way != 0]
		}
		table += " |\n"
	}
	if page, err := os.ReadFile("../../docs/training.md"); err != nil || !strings.Contains(string(page), table) {
		t.Errorf("docs/training.md must have this table (%v):\n%s", err, table)
	}
}
