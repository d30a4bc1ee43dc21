// Command withpg runs a command with HOOKLINE_TEST_POSTGRES naming a throwaway PostgreSQL, which ends with the command.
// Where the variable is set already, or PostgreSQL is not installed, it only runs the command.
//
//	go run ./internal/testpg/withpg go test ./internal/store
package main

import (
	"errors"
	"log"
	"os"
	"os/exec"

	"github.com/hookline-dev/hookline/internal/testpg"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) < 2 {
		log.Fatal("usage: withpg COMMAND [ARGUMENT...]")
	}
	if err := run(os.Args[1], os.Args[2:]); err != nil {
		log.Fatal("withpg: ", err)
	}
}

func run(program string, args []string) error {
	cmd := exec.Command(program, args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	if os.Getenv(testpg.SharedVariable) != "" {
		return cmd.Run()
	}
	cluster, err := testpg.New(testpg.Quick...)
	if errors.Is(err, exec.ErrNotFound) {
		return cmd.Run() // The tests record what they skip.
	}
	if err != nil {
		return err
	}
	cmd.Env = append(os.Environ(), testpg.SharedVariable+"="+cluster.URL())
	return errors.Join(cmd.Run(), cluster.Close())
}
