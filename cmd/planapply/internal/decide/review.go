package decide

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/planapply/planapply/cmd/planapply/internal/cli"
	"github.com/planapply/planapply/cmd/planapply/internal/desk"
)

// Review returns the command "planapply review".
func Review(a *cli.App) *cobra.Command {
	var (
		s      desk.Scope
		by     cli.Reviewer
		listen string
	)
	cmd := a.Command("review", `Serve the review page to yourself, on this machine only.

It prints a sign-in link that works once; restart it for another. Keep the link
from any agent. For a request that needs certain reviewers, say who you are with
--by and --role. Each server of the store has a page of its own.

It listens only on loopback, and refuses a foreign Host header. From another
machine, forward the port with "ssh -L".

The link is exchanged for an HttpOnly, SameSite cookie that lasts as long as the
process. Browsers send cookies to every port of a host, so the pages and the
cookie lie under a random path that other local servers do not know. Once you
have signed in, the terminal shows that address.

With --json it prints {url}.`, cobra.NoArgs, func(ctx context.Context, _ []string) error {
		address, err := loopbackAddress(listen)
		if err != nil {
			return err
		}
		s.Log = a.Logger()
		return s.With(ctx, func(d *desk.Desk) error {
			listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
			if err != nil {
				return err
			}
			defer listener.Close()
			site := newSite(d, by.In(s.Tenant.Name), listener.Addr().String())
			site.signedIn = func(address string) { a.Err.Say("Signed in. To come back in that browser, open %s", address) }
			if a.JSON {
				err = a.Out.JSONLine(map[string]string{"url": site.link})
			} else {
				a.Err.Say("Open this link to review as %s. It works once; Ctrl-C stops.", site.who.ID)
				a.Out.Line(site.link)
			}
			if err = errors.Join(err, a.Out.Failed); err != nil {
				return err
			}
			return serveHTTP(ctx, listener, &http.Server{
				Handler: site, ReadHeaderTimeout: 10 * time.Second, ErrorLog: slog.NewLogLogger(s.Log.Handler(), slog.LevelError),
			})
		})
	})
	s.Flags(cmd)
	by.Flags(cmd)
	cmd.Flags().StringVar(&listen, "listen", "127.0.0.1:0", "a loopback `ADDRESS`; port 0 means any that is free")
	return cmd
}

// loopbackAddress returns a literal address, so that no resolver has a say.
func loopbackAddress(address string) (string, error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil || !cli.Loopback(host) {
		return "", cli.Usagef("--listen takes a loopback address and a port, such as 127.0.0.1:8080. To serve other people, mount package reviewui behind your own sign-in")
	}
	if strings.EqualFold(host, "localhost") {
		host = "127.0.0.1"
	}
	return net.JoinHostPort(host, port), nil
}

// serveHTTP serves until ctx ends, and then gives a decision under way a moment to finish.
func serveHTTP(ctx context.Context, listener net.Listener, server *http.Server) error {
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer cancel()
	if server.Shutdown(grace) != nil {
		return server.Close()
	}
	return nil
}
