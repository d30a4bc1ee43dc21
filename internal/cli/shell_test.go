package cli

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	"golang.org/x/text/encoding/unicode"
)

// shell runs command lines as a user would, each with the same flags in front.
type shell struct {
	*testing.T
	flags []string
	stdin string
}

type outcome struct {
	code     int
	out, err string
}

func (s shell) with(flags ...string) shell {
	s.flags = append(slices.Clone(s.flags), flags...)
	return s
}

func (s shell) piping(stdin string) shell {
	s.stdin = stdin
	return s
}

func (s shell) run(args ...string) outcome {
	var out, err strings.Builder
	code := Run(s.Context(), slices.Concat(s.flags, args), &Streams{In: strings.NewReader(s.stdin), Out: &out, Err: &err})
	return outcome{code, out.String(), err.String()}
}

func (s shell) ok(args ...string) string {
	s.Helper()
	o := s.run(args...)
	if o.code != 0 {
		s.Fatalf("%q exited with %d: %s%s", args, o.code, o.out, o.err)
	}
	return o.out
}

func (s shell) json(args ...string) gjson.Result {
	s.Helper()
	out := s.with("--json").ok(args...)
	if !gjson.Valid(out) {
		s.Fatalf("%q printed no JSON: %s", args, out)
	}
	return gjson.Parse(out)
}

// fails wants an exit code, and a message that holds want.
func (s shell) fails(code int, want string, args ...string) outcome {
	s.Helper()
	o := s.run(args...)
	if o.code != code || !strings.Contains(o.err, want) {
		s.Errorf("%q: got %d and %q, want %d and %q", args, o.code, o.err, code, want)
	}
	return o
}

func (s shell) has(text string, wants ...string) {
	s.Helper()
	for _, want := range wants {
		if !strings.Contains(text, want) {
			s.Errorf("%q is not in:\n%s", want, text)
		}
	}
}

// is compares the fields that a gjson path picks with compact JSON.
func (s shell) is(value gjson.Result, path, want string) {
	s.Helper()
	if got := value.Get(path + "|@ugly").Raw; got != want {
		s.Errorf("%s: got %s, want %s", path, got, want)
	}
}

func (s shell) file(name, text string) string {
	s.Helper()
	path := filepath.Join(s.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		s.Fatal(err)
	}
	return path
}

// asSaved gives a text in the forms that editors and shells save.
func asSaved(text string) map[string]string {
	crlf := strings.ReplaceAll(text, "\n", "\r\n")
	little, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
	big, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(text)
	return map[string]string{
		"plain": text, "bom": "\ufeff" + text, "crlf": crlf, "utf16le": little, "utf16be": big,
		"blank-lines": "\n" + strings.ReplaceAll(text, "\n", "\n\n"), "no-last-newline": strings.TrimSuffix(text, "\n"),
	}
}
