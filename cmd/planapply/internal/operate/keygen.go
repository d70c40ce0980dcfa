package operate

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/planapply/planapply/cmd/planapply/internal/cli"
	"github.com/planapply/planapply/ticket"
)

// Keygen returns the command "planapply keygen".
func Keygen(a *cli.App) *cobra.Command {
	return a.Command("keygen", `Print a new secret key for sealing tickets.

Keep it as you would a password. To rotate, add it after the old keys, with
commas between them. Once every replica has it, move it to the front.

With --json it prints {key}.`, cobra.NoArgs, func(context.Context, []string) error {
		secret := ticket.GenerateKey().Secret()
		if a.JSON {
			return a.Out.JSON(map[string]string{"key": secret})
		}
		a.Out.Line(secret)
		return nil
	})
}
