package main

import (
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/cavity/cavity/bp"
)

// version is set by the release script. Other builds have their module's.
var version string

func newVersionCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Show the version, and the kernel that this processor runs",
		Example: "  cavity version",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if info, ok := debug.ReadBuildInfo(); ok && version == "" {
				version = info.Main.Version
			}
			_, err := fmt.Fprintf(cmd.OutOrStdout(), "cavity %s, %s, %s/%s\nkernel %s, solver %d\n",
				version, runtime.Version(), runtime.GOOS, runtime.GOARCH, bp.Kernel(), bp.Version)
			return err
		},
	}
}
