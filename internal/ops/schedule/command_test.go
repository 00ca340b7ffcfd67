package schedule_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"reconcile/internal/testkit/clitest"
	"reconcile/reconcile"
	"reconcile/store"
)

// The command reads the real clock, so these tests use a zone where it is about noon.
const (
	tickPassed = "0 6 * * *"
	tickToCome = "0 18 * * *"
)

var zone, yesterday = func() (string, int) {
	now := time.Now().UTC()
	dayZero, _ := reconcile.ParseDate(clitest.Date(0))
	return fmt.Sprintf("Etc/GMT%+d", now.Hour()-12), int(reconcile.DateOf(now) - 1 - dayZero)
}()

func config(cron string, rails ...string) string {
	if len(rails) == 0 {
		rails = []string{clitest.Rail("upi", "settles_within_days: 0", "bank")}
	}
	return strings.Replace(clitest.Exports, "Asia/Kolkata", zone, 1) +
		"schedule: {cron: " + cron + ", retry_every: 1s}\nmonitoring: {log: json, listen: '127.0.0.1:0'}\nrails:\n" + strings.Join(rails, "")
}

func failedButDebited(p *clitest.Project, day int) {
	p.Day(day).Pay("A", "failed", "500.00", "created_at="+clitest.Date(day)+" 12:00:00").Line("upi", "L1", "A", "debit", "500.00")
}

type entry struct {
	Level, Msg, Date, Address, Error string
	Gaps                             int
	NothingNew                       bool `json:"nothing_new"`
}

type daemon struct {
	t       *testing.T
	cmd     *exec.Cmd
	lines   *bufio.Scanner
	log     []entry
	address string
}

func start(t *testing.T, p *clitest.Project, args ...string) *daemon {
	t.Helper()
	d := &daemon{t: t, cmd: p.Command(append([]string{"schedule"}, args...)...)}
	stderr, err := d.cmd.StderrPipe()
	if err == nil {
		err = d.cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	deadline := time.AfterFunc(2*time.Minute, func() { _ = d.cmd.Process.Kill() })
	t.Cleanup(func() { deadline.Stop() })
	d.lines = bufio.NewScanner(stderr)
	d.address = d.await("serving metrics").Address
	return d
}

// await reads the log, all of which must be JSON, up to a message.
func (d *daemon) await(message string) entry {
	d.t.Helper()
	for d.lines.Scan() {
		var e entry
		if err := json.Unmarshal(d.lines.Bytes(), &e); err != nil {
			d.t.Fatalf("%v: %s", err, d.lines.Text())
		}
		if d.log = append(d.log, e); e.Msg == message {
			return e
		}
	}
	d.t.Fatalf("the log ended without %q: %+v", message, d.log)
	return entry{}
}

func (d *daemon) stop() {
	d.t.Helper()
	if err := d.cmd.Process.Signal(syscall.SIGTERM); err != nil {
		d.t.Fatal(err)
	}
	d.await("stopped")
	if err := d.cmd.Wait(); err != nil {
		d.t.Errorf("after SIGTERM: %v", err)
	}
}

func (d *daemon) expectPage(path string, status int, parts ...string) {
	d.t.Helper()
	response, err := http.Get("http://" + d.address + path)
	if err != nil {
		d.t.Fatal(err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != status || slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(string(body), part) }) {
		d.t.Errorf("%s: want %d with %q; got %d, %v\n%s", path, status, parts, response.StatusCode, err, body)
	}
}

func expectRuns(t *testing.T, p *clitest.Project, days ...int) {
	t.Helper()
	var want []string
	for _, day := range days {
		want = append(want, clitest.Date(day))
	}
	if got := p.List("runs").Brief("date"); !slices.Equal(got, want) {
		t.Errorf("runs for %q, want %q", got, want)
	}
}

func TestAStartBeforeTheTickCatchesUpWithoutAskingForYesterday(t *testing.T) {
	clitest.EachStore(t, func(t *testing.T, kind clitest.Store) {
		p := clitest.New(t, kind, config(tickToCome))
		d := start(t, p)
		d.await("nothing is due yet")
		d.stop()
		expectRuns(t, p)

		p.Days(yesterday-4, yesterday-1)
		p.Night(yesterday - 4)
		failedButDebited(p, yesterday-2)
		for _, nothingNew := range []bool{false, true} {
			d := start(t, p)
			if e := d.await("run finished"); e.Date != clitest.Date(yesterday-1) || e.Gaps != 0 || e.NothingNew != nothingNew {
				t.Errorf("got %+v", e)
			}
			d.await("waiting")
			d.expectPage("/metrics", http.StatusOK, `reconcile_actions{kind="reverse",rail="upi",state="ready"} 1`, "reconcile_reconciled_through_timestamp_seconds{")
			d.stop()
		}
		expectRuns(t, p, yesterday-4, yesterday-1)
	})
}

func TestAGapIsTriedAgainWithTheConfigAsItNowStands(t *testing.T) {
	clitest.EachStore(t, func(t *testing.T, kind clitest.Store) {
		p := clitest.New(t, kind, config(tickPassed))
		failedButDebited(p, yesterday)
		bank := clitest.File("upi/bank", yesterday)
		p.Write("inbox/misnamed-"+clitest.Date(yesterday)+".csv", p.Read(bank))
		p.Remove(bank)
		d := start(t, p)
		d.await("will try again")
		d.expectPage("/healthz", http.StatusOK)
		d.expectPage("/status", http.StatusServiceUnavailable, "missing")
		d.expectPage("/metrics", http.StatusOK, `reconcile_gaps{source="upi/bank"} 1`, `reconcile_last_success_timestamp_seconds{rail="upi"} 0`)

		p.Configure(config(tickPassed) + "colour: red\n")
		for !strings.Contains(d.await("run failed").Error, "unknown setting colour") {
			t.Log("the config was read while it was being written")
		}
		d.await("will try again")
		d.expectPage("/metrics", http.StatusOK, "reconcile_last_attempt_failed 1")

		p.Configure(strings.Replace(config(tickPassed), "upi-bank", "misnamed", 1))
		d.await("waiting")
		d.expectPage("/status", http.StatusOK)
		d.expectPage("/metrics", http.StatusOK, `reconcile_gaps{source="upi/bank"} 0`, "reconcile_last_attempt_failed 0")
		d.stop()
		if got := p.Actions().Brief("kind state reference"); !slices.Equal(got, []string{"reverse ready A"}) {
			t.Errorf("got %q", got)
		}
	})
}

// openStore reaches a project's store as another process would.
func openStore(t *testing.T, p *clitest.Project) *store.Store {
	location := p.Store
	if !store.IsPostgres(location) {
		location = p.Path(location)
	}
	s, err := store.Open(location)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.Close)
	return s
}

func TestTwoReplicasWaitOutARunAndReconcileTheDateOnce(t *testing.T) {
	clitest.EachStore(t, func(t *testing.T, kind clitest.Store) {
		p := clitest.New(t, kind, config(tickPassed))
		failedButDebited(p, yesterday)
		atWork, err := openStore(t, p).BeginRun(t.Context(), []string{"upi"})
		if err != nil {
			t.Fatal(err)
		}
		defer atWork.Rollback()
		replicas := []*daemon{start(t, p), start(t, p)}
		for _, d := range replicas {
			d.await("another run is at work")
			d.expectPage("/status", http.StatusOK)
		}
		atWork.Rollback()
		for _, d := range replicas {
			d.await("waiting")
			d.stop()
		}
		expectRuns(t, p, yesterday)
	})
}

func TestSIGTERMDuringARunUndoesItAndIsNoFailure(t *testing.T) {
	clitest.EachStore(t, func(t *testing.T, kind clitest.Store) {
		p := clitest.New(t, kind, config(tickPassed))
		failedButDebited(p, yesterday)
		// The run cannot commit while this holds the lock on decisions.
		err := openStore(t, p).Change(t.Context(), func(*store.Tx) error {
			d := start(t, p)
			d.await("run started")
			time.Sleep(300 * time.Millisecond) // it may be stopped at any point, but the lock is the telling one
			d.stop()
			if slices.ContainsFunc(d.log, func(e entry) bool { return e.Level == "ERROR" }) {
				t.Errorf("got %+v", d.log)
			}
			return nil
		})
		if err != nil {
			t.Fatal(err)
		}
		expectRuns(t, p)
	})
}

func TestOneRailIsNotKeptWaitingByAnother(t *testing.T) {
	p := clitest.New(t, clitest.SQLite, config(tickPassed,
		clitest.Rail("card", "settles_within_days: 0", "bank"), clitest.Rail("upi", "settles_within_days: 0", "bank")))
	failedButDebited(p, yesterday)
	p.Remove(clitest.File("card/bank", yesterday))
	p.Expect(3, "--rail", "card")
	p.Expect(2, "schedule", "--rail", "cash")
	p.Expect(2, "schedule", "--listen", "9747")

	d := start(t, p, "--rail", "upi")
	d.await("waiting")
	if taken := p.Expect(1, "schedule", "--listen", d.address); !strings.Contains(taken.Stderr, "give another address") {
		t.Errorf("got %s", taken.Stderr)
	}
	d.stop()
	if got := p.List("runs").Brief("rails"); !slices.Equal(got, []string{"card", "upi"}) {
		t.Errorf("got %q", got)
	}
}
