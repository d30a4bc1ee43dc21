package portal

import (
	"fmt"
	"strings"
	"time"

	"github.com/hookline-dev/hookline/internal/webhook"
	"github.com/hookline-dev/hookline/wire"
)

// chart is 24 hours of traffic, laid out on a height of 100.
type chart struct {
	Total   webhook.Traffic
	Columns []column
	Busiest int
	Slowest time.Duration

	Line, Dots string // the SVG paths of the mean latency, in which a column is 1 wide
}

type column struct {
	webhook.Traffic
	At             wire.Time
	Top, FailedTop float64 // where the whole bar and its failed part start
}

// leastBar keeps one failure among a million deliveries visible.
const leastBar = 2

func layOut(hours webhook.Chart) (c chart) {
	for _, hour := range hours.Hours {
		c.Total, c.Busiest, c.Slowest = c.Total.Plus(hour), max(c.Busiest, hour.Attempts()), max(c.Slowest, hour.MeanLatency())
	}
	top := func(n int) float64 {
		if n == 0 {
			return 100
		}
		return 100 - max(leastBar, 100*float64(n)/float64(c.Busiest))
	}
	var line, dots strings.Builder
	for i, hour := range hours.Hours {
		at := wire.Time{Time: hours.From.Time().Add(time.Duration(i) * time.Hour)}
		c.Columns = append(c.Columns, column{hour, at, top(hour.Attempts()), top(hour.Failed)})
		if hour.Attempts() == 0 {
			continue
		}
		x, y := float64(i)+0.5, 100-100*float64(hour.MeanLatency())/float64(max(1, c.Slowest))
		pen := 'L'
		if i == 0 || hours.Hours[i-1].Attempts() == 0 {
			pen = 'M'
		}
		fmt.Fprintf(&line, "%c%.1f %.1f", pen, x, y)
		fmt.Fprintf(&dots, "M%.1f %.1fh0", x, y)
	}
	c.Line, c.Dots = line.String(), dots.String()
	return c
}
