package cli

import (
	"fmt"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/descent/descent/internal/base/build"
	"github.com/descent/descent/internal/model/modelfile"
)

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Show which build this is",
		Args:  arguments(0, 0),
		RunE: func(c *cobra.Command, _ []string) error {
			_, err := fmt.Fprintf(c.OutOrStdout(), "descent %s (%s, %s/%s, model format %d)\n",
				build.Version(), runtime.Version(), runtime.GOOS, runtime.GOARCH, modelfile.Version)
			return err
		},
	}
}
