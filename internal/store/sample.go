package store

import (
	"cmp"
	"math"
	"slices"

	"github.com/hookline-dev/hookline/internal/webhook"
)

const (
	sampleRuns = 32
	runLength  = 2048 // longer than a batch, so that a run sees the pauses between calls
)

// run is some events in a row that were counted, and the stretch after them that they stand for.
type run struct {
	counts            map[webhook.Tick]int // by workspace
	events            int
	first, last, upTo webhook.Tick
}

// uncounted guesses the events of the stretch from the pace of the run.
func (s run) uncounted() float64 {
	return float64(s.events) * float64(s.upTo-s.last) / float64(s.last-s.first+1)
}

// EventCounts estimates how many events each workspace has, by its key. It is exact up to 2,048 events in all, and
// reads at most 65,536: each further run of them comes from the middle of the stretch that is guessed to hold most.
func (r Reader) EventCounts() (map[webhook.Tick]int, error) {
	whole, err := r.countRun(0, webhook.Never)
	runs := []run{whole}
	for err == nil && len(runs) < sampleRuns {
		slices.SortFunc(runs, func(a, b run) int { return cmp.Compare(b.uncounted(), a.uncounted()) })
		widest := runs[0]
		if widest.upTo == widest.last {
			break
		}
		middle := widest.last + (widest.upTo-widest.last+1)/2
		var next run
		if next, err = r.countRun(middle, widest.upTo); err == nil {
			runs[0].upTo, err = r.lastEvent(widest.last, middle-1)
		}
		runs = append(runs, next)
	}
	counts := map[webhook.Tick]int{}
	for _, s := range runs {
		for workspace, n := range s.counts {
			counts[workspace] += n + int(math.Round(s.uncounted()*float64(n)/float64(s.events)))
		}
	}
	return counts, err
}

func (r Reader) countRun(from, upTo webhook.Tick) (s run, err error) {
	s.counts = map[webhook.Tick]int{}
	err = r.each(func(row row) {
		s.last = tick(row)
		s.first = cmp.Or(s.first, s.last)
		s.counts[tick(row)]++
		s.events++
	}, `SELECT seq, workspace FROM events WHERE seq >= $1 AND seq <= $2 ORDER BY seq LIMIT $3`, from, upTo, runLength)
	if s.upTo = s.last; err == nil && s.events == runLength {
		s.upTo, err = r.lastEvent(s.last, upTo)
	}
	return s, err
}

// lastEvent gives the seq of the last event in a stretch, or its start if there is none.
func (r Reader) lastEvent(from, upTo webhook.Tick) (webhook.Tick, error) {
	last, err := first(r, tick, `SELECT seq FROM events WHERE seq <= $1 ORDER BY seq DESC LIMIT 1`, upTo)
	return max(from, last), err
}
