package cli

import (
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/descent/descent/internal/base/option"
	"github.com/descent/descent/internal/fitting"
)

// flagOf returns the flag of a command that an option has, if any.
func flagOf(set *pflag.FlagSet, name string) *pflag.Flag {
	return set.Lookup(strings.TrimPrefix(option.Flag(option.Name(name)), "--"))
}

// checkFlagsFor refuses the flags that a way of training would ignore.
func checkFlagsFor(way fitting.Way, set *pflag.FlagSet) error {
	return way.Check(func(name string) bool {
		flag := flagOf(set, name)
		return flag != nil && flag.Changed && !slices.Contains([]string{"auto", "none", "false"}, strings.Trim(flag.Value.String(), "[]"))
	})
}

// noteWays takes a command's ways of training. It hides the flags that none of them takes, and says in the help which leave out the others.
func noteWays(set *pflag.FlagSet, ways fitting.Way) {
	for _, name := range []string{"gamma", "degree", "coef0"} {
		set.Lookup(name).Hidden = ways&fitting.Batch == 0
	}
	for _, r := range fitting.Restricted {
		switch flag, without := flagOf(set, r.Name), ways&^r.Ways; {
		case flag == nil:
		case without == ways:
			flag.Hidden = true
		case r.Ways == fitting.Stream:
			flag.Usage += " [only with --stream]"
		case without&(fitting.Steps|fitting.Stream) == fitting.Steps|fitting.Stream:
			flag.Usage += " [not with --solver or --stream]"
		case without&fitting.Steps != 0:
			flag.Usage += " [not with --solver]"
		case without&fitting.Stream != 0:
			flag.Usage += " [not with --stream]"
		}
	}
}
