// Command bench measures Hookline beside a bare relay. It starts everything itself, on loopback, and needs Linux.
// Run it from the repository's root with `make bench`.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

var (
	workloadList = flag.String("workloads", "quick", "workloads to run, with commas between; or quick, or all")
	databaseList = flag.String("databases", "sqlite,postgres", "databases to run Hookline on; empty runs the relay alone")
	rounds       = flag.Int("runs", 3, "how many times to run each")
	scale        = flag.Float64("scale", 1, "multiplies the number of events")
	binary       = flag.String("binary", "", "a hookline `program` to measure instead of building this tree's")
	profileDir   = flag.String("profile", "", "a `directory` for the server's CPU profiles, one for each run")
)

func main() {
	log.SetFlags(0)
	flag.Usage = usage
	flag.Parse()
	if err := run(); err != nil {
		log.Fatal("bench: ", err)
	}
}

func usage() {
	log.Print("Usage: make bench ARGS='-workloads steady,paced -databases sqlite -runs 1'\n\n")
	flag.PrintDefaults()
	log.Print("\nWorkloads (those with * are not in quick):")
	for _, w := range workloads {
		if w.long {
			w.name += " *"
		}
		log.Printf("  %-15s %s", w.name, w.about)
	}
}

func run() error {
	if flag.NArg() > 0 {
		return fmt.Errorf("%q is not a flag; name workloads with -workloads", flag.Arg(0))
	}
	if *rounds < 1 || *scale <= 0 {
		return errors.New("-runs and -scale must be above 0")
	}
	chosen, err := choose(*workloadList)
	if err != nil {
		return err
	}
	databases := strings.Fields(strings.ReplaceAll(*databaseList, ",", " "))
	for _, database := range databases {
		if database != sqlite && database != postgres {
			return fmt.Errorf("no database is called %q; use sqlite or postgres", database)
		}
	}
	if err := checkMachine(); err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	programs, err := build(ctx, databases)
	if err != nil {
		return err
	}

	senders := append([]string{relay}, databases...)
	all, err := alternate(ctx, chosen, senders, programs)
	fmt.Printf("\n%d cores, %s, -runs %d -scale %g\n", runtime.NumCPU(), runtime.Version(), *rounds, *scale)
	return errors.Join(err, all.printCosts(os.Stdout, chosen, senders), all.printTargets(os.Stdout, chosen, databases))
}

func checkMachine() error {
	if runtime.GOOS != "linux" {
		return errors.New("it needs Linux, for /proc and for loopback addresses besides 127.0.0.1")
	}
	const tmpfs = 0x01021994
	var disk unix.Statfs_t
	if err := unix.Statfs(os.TempDir(), &disk); err != nil {
		return fmt.Errorf("%s: %w", os.TempDir(), err)
	}
	if disk.Type == tmpfs {
		return fmt.Errorf("%s is in memory, where fsync costs nothing; set TMPDIR to a directory on disk, such as /var/tmp", os.TempDir())
	}
	return nil
}

// build returns the program for each kind of sender.
func build(ctx context.Context, databases []string) (map[string]string, error) {
	root, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	bare, hookline := filepath.Join(root, ".tools", "relay"), filepath.Join(root, ".tools", "hookline")
	if *binary != "" {
		hookline, err = filepath.Abs(*binary)
	} else if len(databases) > 0 {
		err = runGo(ctx, "build", "-o", hookline, "./cmd/hookline")
	}
	err = errors.Join(err, runGo(ctx, "build", "-C", "bench", "-o", bare, "./relay"))
	if *profileDir != "" {
		err = errors.Join(err, os.MkdirAll(*profileDir, 0o755))
	}
	return map[string]string{relay: bare, sqlite: hookline, postgres: hookline}, err
}

func runGo(ctx context.Context, args ...string) error {
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("go %s: %w\n%s", strings.Join(args, " "), err, output)
	}
	return nil
}

// alternate runs every sender on a workload before it turns to the next, and goes on after a trial that fails.
func alternate(ctx context.Context, chosen []workload, senders []string, programs map[string]string) (results, error) {
	all := results{}
	var failure error
	for round := 1; round <= *rounds; round++ {
		for _, w := range chosen {
			for _, kind := range senders {
				if kind == relay && !w.comparedWith(relay) {
					continue
				}
				t, name := trial{scale: *scale}, fmt.Sprintf("%s-%s-%d", w.name, kind, round)
				if *profileDir != "" && kind != relay {
					t.profile = filepath.Join(*profileDir, name+".prof")
				}
				err := t.run(ctx, w, kind, programs[kind])
				if ctx.Err() != nil {
					return all, errors.New("interrupted")
				}
				if err != nil {
					log.Printf("%s FAILED: %v", name, err)
					t.figures, failure = nil, errors.New("some runs failed; their errors are above the tables")
				} else {
					log.Printf("%s: %s", name, t.figures)
				}
				all[row{w.name, kind}] = append(all[row{w.name, kind}], t.figures)
			}
		}
	}
	return all, failure
}
