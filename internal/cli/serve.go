package cli

import (
	"context"
	"log"
	"net"
	"net/http"
	"time"

	"github.com/spf13/cobra"

	"github.com/descent/descent/internal/base/text"
	"github.com/descent/descent/serve"
)

// These bound how long a slow client can hold a connection.
const (
	headerTimeout  = 10 * time.Second
	requestTimeout = 30 * time.Second
	replyTimeout   = 60 * time.Second
	idleTimeout    = 2 * time.Minute
)

func serveCommand() *cobra.Command {
	var address string
	c := &cobra.Command{
		Use:   "serve MODEL [--listen HOST:PORT]",
		Short: "Answer HTTP requests with predictions",
		Long: `Answer a POST of {"instances": [...]} to /invocations or /v1/models/NAME:predict
with {"predictions": [...]}, each as a line of predict --json. An instance is an
object of cells, or a LIBSVM or VW line. GET /health shows that the server is up.

A replaced model file is taken up within two seconds. There is no authentication,
so put a proxy in front before opening the server to others.`,
		Example: `  descent serve churn.model
  curl localhost:8080/invocations -d '{"instances": [{"age": 40, "plan": "basic"}]}'`,
		Args: arguments(1, 1),
		RunE: func(c *cobra.Command, args []string) error { return runServer(c, args[0], address) },
	}
	c.Flags().StringVar(&address, "listen", "127.0.0.1:8080", "listen at `HOST:PORT`; port 0 is any that is free")
	return c
}

func runServer(c *cobra.Command, path, address string) error {
	if _, _, err := net.SplitHostPort(address); err != nil {
		return wrongCallf("--listen takes a host and a port, such as 127.0.0.1:8080; not %q", address)
	}
	messages := log.New(c.ErrOrStderr(), "descent: ", 0)
	handler, err := serve.File(c.Context(), path, func(err error) {
		if err != nil {
			warn(c, "%s.\nThe earlier model is still being served.", withFlags(err))
		} else {
			messages.Printf("took up the new %s", text.Plain(path))
		}
	})
	if err != nil {
		return err
	}
	listener, err := new(net.ListenConfig).Listen(c.Context(), "tcp", address)
	if err != nil {
		return err
	}
	handler.AnyHost = !listener.Addr().(*net.TCPAddr).IP.IsLoopback()
	messages.Printf("listening at http://%s", listener.Addr())
	if handler.AnyHost {
		warn(c, "other machines can reach this server, and it has no authentication.")
	}
	server := &http.Server{
		Handler: handler, ErrorLog: messages,
		ReadHeaderTimeout: headerTimeout, ReadTimeout: requestTimeout, WriteTimeout: replyTimeout, IdleTimeout: idleTimeout,
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-c.Context().Done():
		return server.Shutdown(context.WithoutCancel(c.Context())) // which waits for the requests in hand
	}
}
