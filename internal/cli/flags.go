package cli

import (
	"fmt"
	"strings"
	"time"

	"github.com/hookline-dev/hookline/internal/webhook"
	"github.com/hookline-dev/hookline/wire"
)

// moment is a time as a flag.
type moment struct{ time wire.Time }

// UnmarshalText takes a time with its zone, a date in UTC, or how long ago.
func (m *moment) UnmarshalText(text []byte) error {
	if ago, err := webhook.ParseDuration(string(text)); err == nil {
		m.time.Time = time.Now().Add(-ago)
		return nil
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04Z07:00", time.DateOnly} {
		if t, err := time.Parse(layout, strings.Replace(string(text), " ", "T", 1)); err == nil {
			m.time.Time = t
			return nil
		}
	}
	return fmt.Errorf("%q is not a time: write how long ago (90m, 2d), a date in UTC (2026-05-01) or a time with its zone (2026-05-01T14:30:00Z)", text)
}

// Period holds the flags that bound the time of acceptance.
type Period struct {
	Since moment `placeholder:"TIME" help:"From this time on: how long ago (90m, 2d), a date in UTC, or RFC 3339."`
	Until moment `placeholder:"TIME" help:"Before this time."`
}

func (p Period) wire() wire.Period { return wire.Period{Since: p.Since.time, Until: p.Until.time} }

// given is absent for a flag that was not passed.
func given[T any](flag *T) wire.Optional[T] {
	if flag == nil {
		return wire.Optional[T]{}
	}
	return wire.Some(*flag)
}

// givenOrNull is given for a field whose zero value removes it.
func givenOrNull[T comparable](flag *T) wire.Optional[*T] {
	if flag != nil && *flag == *new(T) {
		return wire.Some[*T](nil)
	}
	return wire.Optional[*T]{Set: flag != nil, Value: flag}
}

// givenList is given for a list in which * alone stands for null, which takes everything.
func givenList(flag []string) wire.Optional[[]string] {
	if len(flag) == 1 && flag[0] == "*" {
		return wire.Some[[]string](nil)
	}
	return wire.Optional[[]string]{Set: flag != nil, Value: trimmed(flag)}
}

// trimmed lets people write "a, b". It never gives nil, which the API would read as everything.
func trimmed(items []string) []string {
	kept := []string{}
	for _, item := range items {
		if item = strings.TrimSpace(item); item != "" {
			kept = append(kept, item)
		}
	}
	return kept
}

// givenPairs reads items such as "name=value" or "Name: value". One empty item removes them all.
func givenPairs(name string, items []string, separators string) (wire.Optional[map[string]string], error) {
	pairs := wire.Optional[map[string]string]{Set: items != nil}
	for _, item := range trimmed(items) {
		at := strings.IndexAny(item, separators)
		if at < 1 { // the item may be a secret, so the message leaves it out
			return pairs, fmt.Errorf("%s needs a name, then %c, then a value", name, separators[0])
		}
		if pairs.Value == nil {
			pairs.Value = map[string]string{}
		}
		key := strings.TrimSpace(item[:at])
		if _, repeated := pairs.Value[key]; repeated {
			return pairs, fmt.Errorf("%s has %s twice: give it once", name, key)
		}
		pairs.Value[key] = strings.TrimSpace(item[at+1:])
	}
	return pairs, nil
}
