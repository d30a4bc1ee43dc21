package client_test

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hookline-dev/hookline/client"
	"github.com/hookline-dev/hookline/wire"
)

// ledger accepts batches unless refuse gives a status, and notes what a publisher drops.
type ledger struct {
	mu       sync.Mutex
	refuse   func(body []byte) int
	accepted []string
	batches  int
	dropped  map[string]error
}

func (l *ledger) serve(_ *http.Request, body []byte) (int, string) {
	if status := l.refuse(body); status != 0 {
		return status, "a proxy's page"
	}
	var batch wire.Batch
	if err := json.Unmarshal(body, &batch); err != nil {
		return http.StatusBadRequest, ""
	}
	l.batches++
	for _, event := range batch.Events {
		l.accepted = append(l.accepted, event.ID)
	}
	answer, _ := json.Marshal(wire.Receipts{Data: make([]wire.Receipt, len(batch.Events))})
	return http.StatusAccepted, string(answer)
}

func (l *ledger) onDrop(event wire.Publish, reason error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.dropped == nil {
		l.dropped = map[string]error{}
	}
	l.dropped[event.ID] = reason
}

func (l *ledger) publisher(t *testing.T, options client.PublisherOptions) *client.Publisher {
	options.OnDrop = l.onDrop
	return scripted(l.serve).client(t).NewPublisher(options)
}

func event(id, data string) wire.Publish {
	return wire.Publish{ID: id, Type: "order.paid", Data: json.RawMessage(data)}
}

func downFor(d time.Duration) func([]byte) int {
	back := time.Now().Add(d)
	return func([]byte) int {
		if time.Now().Before(back) {
			return http.StatusBadGateway
		}
		return 0
	}
}

func TestPublisherWaitsOutAnOutageAndKeepsTheOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := &ledger{refuse: downFor(time.Hour)}
		p := l.publisher(t, client.PublisherOptions{})
		start := time.Now()
		var ids []string
		for i := range 2500 {
			ids = append(ids, strconv.Itoa(i))
			e := event(ids[i], `1`)
			p.Publish(e)
			e.Data[0] = '!' // the caller may use its buffer again
		}
		if time.Since(start) != 0 {
			t.Error("Publish waited")
		}
		if err := p.Close(t.Context()); err != nil || !slices.Equal(l.accepted, ids) || l.batches > 4 || p.Dropped() != 0 {
			t.Errorf("%v: %d accepted in %d batches, %d dropped", err, len(l.accepted), l.batches, p.Dropped())
		}
	})
}

func TestPublisherDropsWhatIsPastItsBounds(t *testing.T) {
	for _, options := range []client.PublisherOptions{{MaxEvents: 2}, {MaxBytes: 25}} {
		synctest.Test(t, func(t *testing.T) {
			l := &ledger{refuse: downFor(time.Second)}
			p := l.publisher(t, options)
			for _, id := range []string{"a", "b", "c"} {
				p.Publish(event(id, `1`))
				synctest.Wait()
			}
			time.Sleep(time.Minute)
			p.Publish(event("d", `1`))
			err := p.Close(t.Context())
			p.Publish(event("e", `1`))
			if err != nil || !slices.Equal(l.accepted, []string{"a", "b", "d"}) || p.Dropped() != 2 ||
				!errors.Is(l.dropped["c"], client.ErrBufferFull) || !errors.Is(l.dropped["e"], client.ErrClosed) {
				t.Errorf("%v: accepted %v, dropped %v", err, l.accepted, l.dropped)
			}
		})
	}
}

func TestCloseGivesUpWithItsContextAndCountsTheRest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := &ledger{refuse: downFor(time.Hour)}
		p := l.publisher(t, client.PublisherOptions{})
		for i := range 1500 {
			p.Publish(event(strconv.Itoa(i), `1`))
		}
		ctx, cancel := context.WithTimeout(t.Context(), 5*time.Second)
		defer cancel()
		start := time.Now()
		err := p.Close(ctx)
		if !errors.Is(err, context.DeadlineExceeded) || !strings.Contains(err.Error(), "1500") || time.Since(start) != 5*time.Second ||
			p.Dropped() != 1500 || !errors.Is(l.dropped["1499"], client.ErrClosed) {
			t.Errorf("%v after %s, %d dropped", err, time.Since(start), p.Dropped())
		}
	})
}

func TestPublisherFindsTheBadEventWhenNoneIsNamed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		down := downFor(time.Second) // lets the events gather into one batch
		l := &ledger{refuse: func(body []byte) int {
			if strings.Contains(string(body), "huge") {
				return http.StatusRequestEntityTooLarge
			}
			return down(body)
		}}
		p := l.publisher(t, client.PublisherOptions{})
		for i, data := range []string{`1`, `1`, `"huge"`, `1`, `1},{"type":"smuggled","data":1`, `1`, ``} {
			p.Publish(event(strconv.Itoa(i), data))
		}
		if err := p.Close(t.Context()); err != nil || !slices.Equal(l.accepted, []string{"0", "1", "3", "5"}) || len(l.dropped) != 3 {
			t.Errorf("%v: accepted %v, dropped %v", err, l.accepted, l.dropped)
		}
	})
}
