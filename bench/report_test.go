package main

import (
	"slices"
	"testing"
)

func TestTargetIsMetOnlyByWholeRoundsWithNothingRefused(t *testing.T) {
	of, ceiling := row{"steady", sqlite}, []figures{{throughput: 100}, {throughput: 200}, {throughput: 400}}
	for _, c := range []struct {
		rounds []figures
		target target
		want   string
	}{
		{[]figures{{throughput: 70}, {throughput: 20}, {throughput: 280}}, keeps(0.65, relay)[0], "met"},
		{[]figures{{throughput: 60}, {throughput: 190}, {throughput: 240}}, keeps(0.65, relay)[0], "MISSED"},
		{[]figures{{throughput: 99}, nil, {throughput: 399}}, keeps(0.65, relay)[0], "FAILED"},
		{[]figures{{throughput: 99, refused: 1}}, keeps(0.65, relay)[0], "VOID: events refused"},
		{[]figures{{peakMemory: 150}}, target{figure: peakMemory, most: 150}, "met"},
		{[]figures{{peakMemory: 151}}, target{figure: peakMemory, most: 150}, "MISSED"},
	} {
		line := results{of: c.rounds, {"steady", relay}: ceiling}.judge(of, c.target)
		if line[len(line)-1] != c.want {
			t.Errorf("%v gives %q, want %s", c.rounds, line, c.want)
		}
	}
}

func TestChoosingAWorkloadBringsItsBases(t *testing.T) {
	chosen, err := choose("drain")
	var names []string
	for _, w := range chosen {
		names = append(names, w.name)
	}
	if want := []string{"steady", "paced", "drain"}; err != nil || !slices.Equal(names, want) {
		t.Errorf("got %v, %v; want %v", names, err, want)
	}
	if _, err := choose("steady,stedy"); err == nil {
		t.Error("a misspelt workload was accepted")
	}
}
