// Command descent trains linear models and proves how close each is to the optimum.
package main

import (
	"os"

	"github.com/descent/descent/internal/cli"
)

func main() { os.Exit(cli.Main()) }
