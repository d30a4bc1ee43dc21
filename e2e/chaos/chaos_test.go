//go:build linux

// Package chaos runs real servers under load and faults, and counts what is lost and what is repeated.
// `make chaos` runs it at length, and the ordinary tests run each fault once.
package chaos

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"sync"
	"testing"
	"text/tabwriter"

	"github.com/hookline-dev/hookline/internal/testwant"
)

var rounds = flag.Int("rounds", 0, "how often each fault strikes alone under a heavier load; 0 is the short version")

// A scenario says what happens to the servers while they are under load.
type scenario struct {
	name      string
	setUp     func(*testing.T) *fleet
	script    func(*fleet)
	mayRepeat bool
}

func TestNothingAcceptedIsLostAndOnlyFaultsRepeatAnything(t *testing.T) {
	scenarios := []scenario{
		{"SQLite, no faults", oneNode, calm, false},
		{"SQLite, clean restarts", oneNode, cleanRestarts, false},
		{"SQLite, kills and a full disk", oneNodeOnASmallDisk, killsAndAFullDisk, true},
		{"PostgreSQL, no faults", threeNodes, calm, false},
		{"PostgreSQL, clean restarts", threeNodes, cleanRestarts, false},
		{"PostgreSQL, all faults", threeNodesOnTheirOwnDatabase, clusterFaults, true},
	}
	lines := make([]string, len(scenarios))
	var running sync.WaitGroup
	for i, s := range scenarios {
		running.Go(func() {
			t.Run(s.name, func(t *testing.T) {
				f := s.setUp(t)
				n := f.underLoad(s.script)
				lines[i] = fmt.Sprintf("%s\t%d\t%d\t%d\t%d\t%d\t%d\t%.0f\n", s.name, f.faults, n.accepted, n.delivered, n.lost, n.repeated, n.unsure, n.seconds)
				if n.accepted == 0 || n.lost > 0 || n.repeated > 0 && !s.mayRepeat {
					t.Errorf("%+v", n)
				}
				f.nodes[0].Launch("check").Wait().Want(0)
			})
		})
		if *rounds > 0 { // at full load each needs the machine to itself
			running.Wait()
		}
	}
	running.Wait()
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	for _, line := range slices.Insert(lines, 0, "run\tfaults\taccepted\tdelivered\tlost\trepeated\tnot accepted\tseconds\n") {
		fmt.Fprint(table, line)
	}
	testwant.NoError(t, table.Flush())
}

func calm(f *fleet) {
	for range max(1, 4**rounds) {
		f.awaitProgress()
	}
}

func cleanRestarts(f *fleet) {
	for range max(1, *rounds) {
		for _, n := range f.nodes {
			f.strike(n.stop)
		}
	}
}

func killsAndAFullDisk(f *fleet) {
	for range max(1, *rounds) {
		f.strike(f.nodes[0].kill)
		f.strike(f.fillDisk)
		f.strike(f.nodes[0].kill)
		f.strike(f.fillDisk, f.nodes[0].kill)
	}
}

func clusterFaults(f *fleet) {
	for round := range *rounds {
		n := func(i int) *node { return f.nodes[(round+i)%len(f.nodes)] }
		f.strike(n(0).kill)
		f.strike(n(1).freeze)
		f.strike(f.crashDatabase)
		f.strike(n(2).cut)
	}
	if *rounds == 0 {
		f.strike(f.crashDatabase)
	}
	a, b, c := f.nodes[0], f.nodes[1], f.nodes[2]
	f.strike(b.freeze, c.cut, a.killAndStart)
}
