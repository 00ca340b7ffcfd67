// Package console words results for a person at a terminal.
package console

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"golang.org/x/term"

	"reconcile/internal/report/figures"
	"reconcile/reconcile"
	"reconcile/reconcile/engine"
)

// IsTerminal takes a reader or a writer.
func IsTerminal[Stream any](stream Stream) bool {
	file, ok := any(stream).(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// ShowProgress keeps one line up to date until stop is called, if out is a terminal.
func ShowProgress(out io.Writer) (progress *engine.Progress, stop func()) {
	progress = &engine.Progress{}
	if !IsTerminal(out) {
		return progress, func() {}
	}
	const clearLine = "\r\x1b[K"
	stopping, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		for tick := time.Tick(200 * time.Millisecond); ; {
			select {
			case <-stopping:
				fmt.Fprint(out, clearLine)
				return
			case <-tick:
				fmt.Fprint(out, clearLine, stage(progress))
			}
		}
	}()
	return progress, func() { close(stopping); <-stopped }
}

func stage(p *engine.Progress) string {
	switch parts, bytes := p.Parts.Load(), p.Bytes.Load(); {
	case parts > 0 && p.PartsMatched.Load() == parts:
		return "Deciding and reporting"
	case parts > 0:
		return fmt.Sprintf("Matching: %d%%", p.PartsMatched.Load()*100/parts)
	case bytes > 0:
		return fmt.Sprintf("Reading: %d%% of %d MB", p.BytesRead.Load()*100/bytes, bytes/1e6)
	}
	return "Reading"
}

// Confirm says what would happen and asks. Without a terminal the answer is no.
func Confirm(in io.Reader, out io.Writer, what string) bool {
	fmt.Fprintln(out, what)
	if !IsTerminal(in) {
		return false
	}
	fmt.Fprint(out, "Go ahead? [y/N] ")
	answer, _ := bufio.NewReader(in).ReadString('\n') // no answer is no
	answer = strings.ToLower(strings.TrimSpace(answer))
	return answer == "y" || answer == "yes"
}

// DescribeActions gives a count and the totals, as in "3 actions: 2 reverse (70.00 INR), 1 fail".
func DescribeActions(actions []*reconcile.Action) string {
	byKind := figures.Groups[reconcile.ActionKind]{}
	for _, a := range actions {
		byKind.Of(a.Kind).AddMoney(a.Amount)
	}
	return figures.Plural(int64(len(actions)), "action", "actions") + ": " + byKind.String()
}
