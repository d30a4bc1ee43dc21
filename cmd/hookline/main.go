// Command hookline sends a product's webhooks, and is the command line of that service.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/hookline-dev/hookline/internal/cli"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	os.Exit(cli.Run(ctx, os.Args[1:], &cli.Streams{In: os.Stdin, Out: os.Stdout, Err: os.Stderr}))
}
