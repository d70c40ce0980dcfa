package upstream

import "github.com/planapply/planapply/cmd/planapply/internal/cli"

// Optional is [Target.Args] for a command that can do without a server. command
// is what followed "--". It reports whether a server is named.
func (t *Target) Optional(command []string) (named bool, err error) {
	switch {
	case len(command) > 0 && t.url != "":
		return false, cli.Usagef("name one server: either -- COMMAND ARGS, or --url")
	case t.url == "" && (t.tokenEnv != "" || len(t.headerEnv) > 0):
		return false, cli.Usagef("--token-env and --header-env go with --url; a command inherits the environment")
	}
	return len(command) > 0 || t.url != "", nil
}
