package cli

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"
	"pgregory.net/rapid"
)

func TestHelpAndVersionSucceed(t *testing.T) {
	s := shell{T: t}
	s.has(s.ok(), "publish", "endpoint")
	s.has(s.ok("help", "webhook", "replay"), "Examples:", "$HOOKLINE_EVENT_IDS")
	s.has(s.ok("--version"), "hookline ", "go1.")
}

func TestWrongCommandLinesSayWhatToDo(t *testing.T) {
	s := shell{T: t}
	s.fails(2, `did you mean "publish"`, "pubish")
	s.fails(2, "Run 'hookline endpoint get --help'", "endpoint", "get")
	s.fails(2, "give the event's type, or --file", "publish")
	s.fails(2, "each line gives its own", "publish", "a.b", "--file", "x")
	s.fails(2, "put the event's JSON after its type", "publish", "a.b", "--data", `{"a":1}`)
	s.fails(2, "name the workspace", "key", "list")
	s.fails(2, "--limit must be", "workspace", "list", "--limit=-1")
	s.fails(2, "a time with its zone", "event", "list", "--since", "2026-05-01 14:30")
	s.fails(1, "there is no admin.key", "status", "--data", t.TempDir())
	s.fails(1, "must be a URL", "status", "--key", "k", "--server", "localhost:8080")
}

func TestCompletionFollowsTheCommands(t *testing.T) {
	s := shell{T: t}
	for line, want := range map[string]string{
		"end":                           "endpoint",
		"webhook -w list rep":           "replay replay-status replay-cancel",
		"endpoint create --ord":         "--ordered",
		"endpoint list --wor":           "--workspace",
		"key create --kind a":           "api agent",
		"completion ":                   "bash zsh fish",
		"publish --file ":               "",
		"endpoint deliveries --status ": "waiting missed",
	} {
		got := s.ok(append([]string{"complete"}, strings.Split(line, " ")...)...)
		if got = strings.Join(strings.Fields(got), " "); got != want {
			t.Errorf("%q: got %q, want %q", line, got, want)
		}
	}
	s.has(s.ok("completion", "bash"), "complete -o default -F _hookline hookline")
}

func TestTimesAreReadAsPeopleWriteThem(t *testing.T) {
	for text, want := range map[string]string{
		"2026-05-01":                "2026-05-01T00:00:00.000Z",
		"2026-05-01T14:30Z":         "2026-05-01T14:30:00.000Z",
		"2026-05-01 14:30:00+02:00": "2026-05-01T12:30:00.000Z",
		"2026-05-01T14:30:00.123Z":  "2026-05-01T14:30:00.123Z",
	} {
		var m moment
		if err := m.UnmarshalText([]byte(text)); err != nil || m.time.String() != want {
			t.Errorf("%s: %v, %v", text, m.time, err)
		}
	}
	var m moment
	if err := m.UnmarshalText([]byte("2d")); err != nil || time.Since(m.time.Time).Round(time.Hour) != 48*time.Hour {
		t.Errorf("2d: %v, %v", m.time, err)
	}
}

func TestNoTextSteersTheTerminalAndJSONKeepsItsMeaning(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringOf(rapid.RuneFrom([]rune("a é\\\"\x1b\r\n\t\b\x7f\u009b\u202e\u2028"))).Draw(t, "text")
		var words, object strings.Builder
		_ = (&Streams{Out: &words}).printf("%s", text+"\x9b")
		_ = (&Streams{Out: &words}).printTable([][]string{{text, text}})
		_ = (&Streams{Out: &object}).printJSON(text)
		all := words.String() + object.String()
		if strings.Count(all, "\n") != 3 || strings.ContainsAny(all, "\x1b\r\t\b\x7f\u009b\u202e\u2028") || strings.Contains(all, "\x9b") {
			t.Fatalf("printed %q", all)
		}
		var back string
		if err := json.Unmarshal([]byte(object.String()), &back); err != nil || back != text {
			t.Fatalf("%s: %v", object.String(), err)
		}
	})
}

func TestYAMLKeepsNumbersOrderAndText(t *testing.T) {
	for text, want := range map[string]string{
		"z: -1.7976931348623157e+308\na: 616581622363398142\nb: [1.10, 1e3, 123456789012345678901234567890]": `{"z":-1.7976931348623157e+308,"a":616581622363398142,"b":[1.10,1e3,123456789012345678901234567890]}`,
		"a: [0x10, .5, '1', !!str 2, True, ~, no, 2026-05-01, 15s]":                                          `{"a":[16,0.5,"1","2",true,null,"no","2026-05-01","15s"]}`,
		"---\n200: ok\nnull:\n---\n":                         `{"200":"ok","null":null}`,
		"a: &x {p: 1, q: 2}\nb: {<<: [*x], q: 3}\nc: [*x]\n": `{"a":{"p":1,"q":2},"b":{"q":3,"p":1},"c":[{"p":1,"q":2}]}`,
		`a: ["1e999", "x\ny\e", "", "null", "<<", [], {}]`:   `{"a":["1e999","x\ny\u001b","","null","\u003c\u003c",[],{}]}`,
	} {
		got, err := yamlToJSON([]byte(text))
		if err != nil || string(got) != want {
			t.Errorf("%s: got %s, %v", text, got, err)
		}
		again, _ := jsonToYAML(gjson.Parse(want))
		if got, err = yamlToJSON([]byte(again)); err != nil || string(got) != want {
			t.Errorf("%s does not read back: %s, %v", again, got, err)
		}
	}
}

func TestBadPolicyFilesNameTheCause(t *testing.T) {
	for text, want := range map[string]string{
		"# nothing\n":      "empty",
		"a: 1\na: 2":       "line 2",
		`{"a": 1, "a": 2}`: "twice",
		"a: 1\n---\nb: 2":  "second document",
		"a:\n\tb: 1":       "tabs or no-break spaces",
		"a: &x [*x]":       "contains itself",
		"a: .inf":          "line 1: JSON has no .inf",
		"- timeout: 1s":    "a map of fields",
		`{"timeout": "1s"`: "expected ','",
	} {
		if _, err := parsePolicy([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}
