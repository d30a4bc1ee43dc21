package testneed_test

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/hookline-dev/hookline/internal/testneed"
)

// spy notes how a test would have ended.
type spy struct {
	testing.TB
	end string
}

func (s *spy) Fatalf(string, ...any) { s.end = "failed"; runtime.Goexit() }
func (s *spy) Skipf(string, ...any)  { s.end = "skipped"; runtime.Goexit() }

func TestMissingProgramIsARecordedSkipButFailsInCI(t *testing.T) {
	for _, c := range []struct{ ci, end, record string }{
		{"", "skipped", t.Name() + " needs no-such-program\n"},
		{"true", "failed", ""},
	} {
		skips := filepath.Join(t.TempDir(), "skips")
		t.Setenv("HOOKLINE_TEST_SKIPS", skips)
		t.Setenv("CI", c.ci)
		s, done := &spy{TB: t}, make(chan struct{})
		go func() {
			defer close(done)
			testneed.Program(s, "no-such-program")
		}()
		<-done
		if record, _ := os.ReadFile(skips); s.end != c.end || string(record) != c.record {
			t.Errorf("CI=%q: %s with record %q, want %s with %q", c.ci, s.end, record, c.end, c.record)
		}
	}
}
