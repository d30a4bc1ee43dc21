package webhook

import (
	"testing"
	"time"
)

var (
	goodDurations = map[string]time.Duration{
		"0s": 0, "0": 0, "0d": 0, "500ms": 500 * time.Millisecond, "90s": 90 * time.Second, "1h30m": 90 * time.Minute,
		"7d": 7 * day, "1.5d": 36 * time.Hour, "1d12h": 36 * time.Hour, "36500d": maxDuration, "1500us": 1500 * time.Microsecond,
	}
	badDurations = []string{"", "15", "d", "-1s", "-1d", "1d-1h", "1h1d", "1d1d", "1w", "5 m", "7days", "1e3d", "36500d1ns", "106752d", "999999999999999999999s"}
)

func TestDurationsAreReadWithDaysAndWrittenInTheirLargestUnit(t *testing.T) {
	for text, want := range goodDurations {
		if got, err := ParseDuration(text); err != nil || got != want {
			t.Errorf("%s: got %v, %v", text, got, err)
		}
	}
	for _, text := range badDurations {
		if got, err := ParseDuration(text); err == nil {
			t.Errorf("%q was read as %v", text, got)
		}
	}
	for _, text := range []string{"0s", "500ms", "90s", "5m", "36h", "7d", "1.5ms"} {
		if d, _ := ParseDuration(text); Duration(d).String() != text {
			t.Errorf("%s is written as %s", text, Duration(d))
		}
	}
}

func FuzzDuration(f *testing.F) {
	for text := range goodDurations {
		f.Add(text)
	}
	for _, text := range badDurations {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		d, err := ParseDuration(text)
		if err != nil {
			return
		}
		if again, err := ParseDuration(Duration(d).String()); d < 0 || d > maxDuration || err != nil || again != d {
			t.Fatalf("%q is %v, and reads back as %v, %v", text, d, again, err)
		}
	})
}
