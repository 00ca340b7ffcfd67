// Package checkup tests all that a run needs, and creates nothing.
package checkup

import (
	"context"
	"fmt"
	"iter"
	"path/filepath"

	"reconcile/internal/app"
	"reconcile/internal/ops/monitor"
	"reconcile/internal/report/figures"
	"reconcile/internal/report/listing"
	"reconcile/reconcile"
)

// Grade is how a check came out.
type Grade string

// A warning is of something that may well be in order by the time of the run.
const (
	Passed Grade = "ok"
	Warned Grade = "warn"
	Failed Grade = "FAIL"
)

// Result is one check's.
type Result struct {
	Grade   Grade
	Subject string
	Found   string
	Remedy  string // empty if it passed
}

func passed(subject, found string) Result { return Result{Passed, subject, found, ""} }

func failed(subject string, err error, remedy string) Result {
	return Result{Failed, subject, err.Error(), remedy}
}

func (r Result) String() string {
	text := fmt.Sprintf("%-5s %-20s %s", r.Grade, r.Subject, listing.Printable(r.Found))
	if r.Remedy != "" {
		text += fmt.Sprintf("\n%27s%s", "", listing.Printable(r.Remedy))
	}
	return text
}

type checkup struct {
	*app.App
	ctx context.Context
	// taken has, for each source, the date of the latest file in the store.
	taken map[string]reconcile.Date
}

// All makes each check as its result is asked for. With notify, it posts to the webhook.
func All(ctx context.Context, a *app.App, notify bool) iter.Seq[Result] {
	c := &checkup{a, ctx, map[string]reconcile.Date{}}
	checks := []func() Result{c.config, c.store, c.reports, c.tempDir}
	if a.Monitoring.Textfile != "" {
		checks = append(checks, func() Result {
			return folder("monitoring.textfile", filepath.Dir(a.Monitoring.Textfile), mustExist)
		})
	}
	if a.Database != nil {
		checks = append(checks, c.ledger)
	}
	checks = append(checks, c.feeds()...)
	if notify {
		checks = append(checks, c.webhook)
	}
	return func(yield func(Result) bool) {
		for _, check := range checks {
			if result := check(); ctx.Err() != nil || !yield(result) {
				return
			}
		}
	}
}

func (c *checkup) config() Result {
	return passed("config", fmt.Sprintf("%s in %s; `reconcile schedule` would next run at %s",
		figures.Plural(int64(len(c.Rails)), "rail", "rails"), c.Timezone, c.Timetable.Next(c.Now())))
}

func (c *checkup) ledger() Result {
	if err := c.Database.Check(c.ctx); err != nil {
		return failed(reconcile.DatabaseSource, err, "Mend the setting named. If it cannot connect, "+connectionRemedy)
	}
	return passed(reconcile.DatabaseSource, "connected, and every query works")
}

func (c *checkup) webhook() Result {
	if err := monitor.Post(c.ctx, c.Monitoring.Webhook, "reconcile: this is a test notice from `reconcile check`."); err != nil {
		return failed("monitoring.webhook", err, "Copy the URL afresh from the chat service, and see that this machine can reach it.")
	}
	return passed("monitoring.webhook", "it took a test notice")
}
