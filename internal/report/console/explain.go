package console

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"time"

	"reconcile/internal/app"
	"reconcile/reconcile/engine"
)

// PrintExplanation tells a reference's story.
func PrintExplanation(out io.Writer, e *app.Explanation) {
	for _, story := range e.Rails {
		fmt.Fprintf(out, "On %s, as of %s\n", cmp.Or(story.Rail, "no rail"), e.AsOf)
		for _, event := range story.Events {
			section(out, event.Date.String(), fmt.Sprintf(" %s: %s (%s)", event.Source, event.What, event.Where))
		}
		section(out, "Window", " "+window(story))
		if len(e.Mismatches) == 0 && story.Waiting == "" && !story.Stopped {
			section(out, "Rule", " the net is what we should keep, so there is nothing to do")
		}
		fmt.Fprintln(out)
	}
	for _, m := range e.Mismatches {
		fmt.Fprintf(out, "Mismatch %s: %s, %s, first seen %s\n", m.MismatchID, m.Finding, m.Status, m.FirstSeen)
		section(out, "", m.Detail)
	}
	for _, a := range e.Actions {
		fmt.Fprintf(out, "Action %s: %s, %s, for %s\n", a.ActionID, strings.TrimSpace(a.Kind+" "+a.Amount+" "+a.Currency), a.State, a.Finding)
		section(out, "Proposed", a.ProposedOn)
		section(out, "Released", a.ReleasedOn)
		section(out, "Due", a.DueDate)
		if strings.Trim(a.Penalty, "0.") != "" {
			section(out, "Penalty", a.Penalty+" "+a.Currency)
		}
		section(out, "Note", a.Note)
		for _, attempt := range e.Attempts {
			if attempt.ActionID == a.ActionID {
				section(out, "Delivery", fmt.Sprintf("%s %s to %s: %s. %s",
					attempt.StartedAt.Format(time.RFC3339), attempt.Step, attempt.Host, attempt.Outcome, attempt.Detail))
			}
		}
	}
	if len(e.Trail) > 0 {
		fmt.Fprintln(out, "People")
	}
	for _, row := range e.Trail {
		section(out, row.At[:len("2006-01-02")], fmt.Sprintf(" %s (OS user %s), %s %s: %s. %s", row.By, row.OSUser, row.Verb, row.Target, row.What, row.Note))
	}
}

func window(story engine.Story) string {
	text := "opened on " + story.Opened.String() + ", and is still open"
	if story.WindowClosed {
		text = "opened on " + story.Opened.String() + ", and has closed"
	}
	if story.Waiting != "" {
		text += "; waiting: " + string(story.Waiting)
	}
	if story.Stopped {
		text += "; a gap has stopped the rail"
	}
	return text
}
