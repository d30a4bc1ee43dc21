package cli

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

// Streams are a command's standard input, output and error. Results go to Out, and words for people to Err.
type Streams struct {
	In       io.Reader
	Out, Err io.Writer
}

// printf writes a line of the result. Its arguments may come from anyone: they cannot steer the terminal.
func (s *Streams) printf(format string, args ...any) error { return writeLine(s.Out, format, args) }

// notef is printf for the error stream.
func (s *Streams) notef(format string, args ...any) { _ = writeLine(s.Err, format, args) }

func writeLine(w io.Writer, format string, args []any) error {
	safe := make([]any, len(args))
	for i, arg := range args {
		switch safe[i] = arg; arg.(type) {
		case string, error:
			safe[i] = printable(fmt.Sprint(arg))
		}
	}
	_, err := fmt.Fprintf(w, format+"\n", safe...)
	return err
}

// steers reports whether a character moves the cursor, starts an escape sequence or reorders text.
func steers(r rune) bool {
	return unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// printable writes such characters as JSON escapes, and replaces bytes that are not UTF-8.
func printable(text string) string {
	var safe strings.Builder
	for _, r := range text {
		switch {
		case r == '\n':
			safe.WriteString(`\n`)
		case steers(r):
			fmt.Fprintf(&safe, `\u%04x`, r)
		default:
			safe.WriteRune(r)
		}
	}
	return safe.String()
}

// printLines writes a text that has lines of its own.
func (s *Streams) printLines(text string) error {
	for line := range strings.Lines(text) {
		if err := s.printf("%s", strings.TrimSuffix(line, "\n")); err != nil {
			return err
		}
	}
	return nil
}

// printJSON writes one indented value. What steers a terminal can only be inside its strings, where an escape means the same.
func (s *Streams) printJSON(value any) error {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(value); err != nil {
		return err
	}
	return s.printLines(text.String())
}

// printTable aligns rows of cells.
func (s *Streams) printTable(rows [][]string) error {
	table := tabwriter.NewWriter(s.Out, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			if cells[i] = printable(cell); cell == "" {
				cells[i] = "-"
			}
		}
		if _, err := fmt.Fprintln(table, strings.Join(cells, "\t")); err != nil {
			return err
		}
	}
	return table.Flush()
}

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// progress draws a bar over so many bytes, or a spinner for -1, when a person is watching.
func (s *Streams) progress(description string, totalBytes int64) *progressbar.ProgressBar {
	if !isTerminal(s.Err) {
		return progressbar.DefaultBytesSilent(-1)
	}
	if totalBytes == 0 {
		totalBytes = -1
	}
	return progressbar.NewOptions64(totalBytes, progressbar.OptionSetWriter(s.Err), progressbar.OptionSetDescription(description),
		progressbar.OptionShowBytes(true), progressbar.OptionClearOnFinish(), progressbar.OptionThrottle(100*time.Millisecond))
}

// Confirmation is the flag of a command that cannot be undone.
type Confirmation struct {
	Yes bool `short:"y" help:"Do not ask first. Only a terminal is ever asked."`
}

func (c Confirmation) asks(streams *Streams) bool { return !c.Yes && isTerminal(streams.In) }

func (c Confirmation) confirm(ctx context.Context, streams *Streams, question string) error {
	if !c.asks(streams) {
		return nil
	}
	_, _ = fmt.Fprintf(streams.Err, "%s [y/N] ", printable(question))
	answer, err := bufio.NewReader(interruptible(ctx, streams.In)).ReadString('\n')
	if answer = strings.ToLower(strings.TrimSpace(answer)); answer == "y" || answer == "yes" {
		return nil
	}
	if err != nil {
		streams.notef("") // Ctrl-C and Ctrl-D end no line
	}
	return errors.Join(errors.New("nothing was changed"), ctx.Err())
}

// interruptible lets a signal end a read of standard input, which nothing else can cut short.
func interruptible(ctx context.Context, in io.Reader) io.ReadCloser {
	reader, writer := io.Pipe()
	stop := context.AfterFunc(ctx, func() { writer.CloseWithError(ctx.Err()) })
	go func() {
		defer stop()
		_, err := io.Copy(writer, in)
		writer.CloseWithError(err)
	}()
	return reader
}
