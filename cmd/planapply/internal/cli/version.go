package cli

import (
	"context"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"
)

// Version is the module's, as the go command recorded it.
func Version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

func (a *App) versionCommand() *cobra.Command {
	return a.Command("version", "Print the version.\n\nWith --json it prints {version, go}.", cobra.NoArgs, func(context.Context, []string) error {
		if a.JSON {
			return a.Out.JSON(map[string]string{"version": Version(), "go": runtime.Version()})
		}
		a.Out.Line("planapply version " + Version())
		return nil
	})
}
