package store

import (
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hookline-dev/hookline/internal/webhook"
)

func TestTrafficIsExactWhateverWasSummedOrDeleted(t *testing.T) {
	onBoth(t, func(t *testing.T, f *fixture) {
		var elapsed atomic.Int64
		start, random := time.Now().Truncate(time.Hour).Add(time.Hour), rand.New(rand.NewPCG(1, 2))
		f.settings.Now = func() time.Time { return start.Add(time.Duration(elapsed.Load())) }
		f.reopen()
		var logged []*webhook.Attempt
		var sums TrafficSums
		for range 200 {
			f.write(func(tx *Tx) error {
				switch random.IntN(5) {
				case 0: // read now and stored later, or twice, as by two nodes
					mark, _, _ := tx.Unsummed()
					sums = sure(tx.SumAttempts(mark, 1+random.IntN(8)))
				case 1:
					return tx.AddTraffic(sums)
				case 2:
					seqs := project(logged[max(0, len(logged)-3):], func(a *webhook.Attempt) webhook.Tick { return a.Seq })
					defer tx.DeleteAttempts(seqs)
					return tx.SumBeforeDeleting(seqs)
				default:
					elapsed.Add(int64(time.Duration(random.IntN(4)) * 20 * time.Minute))
					for range 3 {
						logged = append(logged, &webhook.Attempt{
							Seq: tx.Tick(), Endpoint: webhook.Tick(1 + random.IntN(2)), Event: webhook.Tick(random.IntN(8) - 1),
							Outcome: webhook.Outcomes[random.IntN(6)], Latency: time.Duration(random.IntN(900)) * time.Millisecond,
						})
					}
					tx.AddAttempts(logged[len(logged)-3:])
				}
				return nil
			})
			for _, endpoint := range []webhook.Tick{AllEndpoints, 1} {
				var want [24]webhook.Traffic
				for _, a := range logged {
					age := int(elapsed.Load()/int64(time.Hour)) - int(a.Seq.Time().Sub(start)/time.Hour)
					if age < 24 && a.Event >= 0 && a.Outcome != webhook.EndpointChanged && slices.Contains([]webhook.Tick{AllEndpoints, a.Endpoint}, endpoint) {
						want[23-age] = want[23-age].Plus(a.Traffic())
					}
				}
				if got := sure(f.read().Traffic(endpoint)).Hours; got != want {
					t.Fatalf("endpoint %d: got %v, want %v", endpoint, got, want)
				}
			}
		}
		if hours := sure(first(f.read(), number, `SELECT count(DISTINCT hour) FROM traffic`)); hours == 0 || hours > 24 || elapsed.Load() < int64(36*time.Hour) {
			t.Errorf("%d hours are stored after %s", hours, time.Duration(elapsed.Load()))
		}
	})
}

func TestAChartDoesNotReadTheSummedLog(t *testing.T) {
	onBoth(t, func(t *testing.T, f *fixture) {
		f.write(func(tx *Tx) error {
			tx.AddAttempts(project(make([]int, TrafficStep+1), func(int) *webhook.Attempt {
				return &webhook.Attempt{Seq: tx.Tick(), Endpoint: 1, Outcome: webhook.Timeout}
			}))
			return nil
		})
		read := func(tx *Tx) (spent int) {
			before, failed := sure(effort(tx)), 0
			for _, hour := range sure(tx.Traffic(1)).Hours {
				failed += hour.Failed
			}
			if failed != TrafficStep+1 {
				t.Errorf("the chart has %d attempts", failed)
			}
			return sure(effort(tx)) - before
		}
		f.write(func(tx *Tx) error {
			unsummed := read(tx)
			err := tx.AddTraffic(sure(tx.SumAttempts(0, TrafficStep)))
			if summed := read(tx); summed > 1000 || unsummed < TrafficStep {
				t.Errorf("the effort fell from %d to %d", unsummed, summed)
			}
			return err
		})
	})
}
