// Package testneed is the one place where a test is skipped for something that the machine lacks.
// `make test` lists the skips at its end, and with CI=true each is a failure.
package testneed

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

// Program returns the path of the first of these programs that is on PATH, or skips the test.
func Program(t testing.TB, names ...string) string {
	t.Helper()
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	Missing(t, strings.Join(names, " or "))
	return ""
}

// Chromium returns the path of a browser that speaks the DevTools protocol, or skips the test.
func Chromium(t testing.TB) string {
	t.Helper()
	return Program(t, "chromium", "chromium-browser", "google-chrome")
}

// Node returns the path of node and the directory that holds the npm test packages' node_modules, or skips the test.
func Node(t testing.TB) (node, dir string) {
	t.Helper()
	node = Program(t, "node")
	_, self, _, _ := runtime.Caller(0)
	dir = filepath.Join(filepath.Dir(self), "..", "..", "e2e")
	if _, err := os.Stat(filepath.Join(dir, "node_modules")); err != nil {
		Missing(t, "the npm test packages (npm ci --prefix e2e)")
	}
	return node, dir
}

// Missing ends the test because what it needs is not there.
func Missing(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatalf("needs %s, and with CI=true no test may be skipped", what)
	}
	if path := os.Getenv("HOOKLINE_TEST_SKIPS"); path != "" {
		if err := appendLine(path, t.Name()+" needs "+what); err != nil {
			t.Fatalf("record the skip: %v", err)
		}
	}
	t.Skipf("needs %s", what)
}

func appendLine(path, line string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(file, line)
	return errors.Join(err, file.Close())
}
