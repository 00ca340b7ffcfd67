package deliver_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"reconcile/internal/deliver"
	"reconcile/reconcile"
	"reconcile/reconcile/engine"
	"reconcile/store"
)

func TestWhatFollowsEachAnswer(t *testing.T) {
	t.Parallel()
	const askable, mute = true, false
	for _, c := range []struct {
		askable          bool
		answers, methods string
		state            reconcile.ActionState
	}{
		{askable, "201", "POST", reconcile.Done},
		{askable, "422", "POST", reconcile.Refused},
		{askable, "429 408 200", "POST POST POST", reconcile.Done},
		{askable, "429 429 429", "POST POST POST", reconcile.Refused},
		{askable, "cut done", "POST GET", reconcile.Done},
		{askable, "429 cut done", "POST POST GET", reconcile.Done}, // on a reused connection, net/http would post again
		{askable, "500 not_done 200", "POST GET POST", reconcile.Done},
		{askable, "409 pending done", "POST GET GET", reconcile.Done},
		{askable, "503 refused", "POST GET", reconcile.Refused},
		{askable, "503 forgotten", "POST GET", reconcile.Unconfirmed},
		{askable, "cut 404 200 maybe", "POST GET GET GET", reconcile.Unconfirmed},
		{askable, "500 not_done 422", "POST GET POST", reconcile.Refused},
		{askable, "500 not_done 500 not_done 500 done", "POST GET POST GET POST GET", reconcile.Done},
		{askable, "500 not_done 500 not_done 500 not_done", "POST GET POST GET POST GET", reconcile.Refused},
		{mute, "cut 200", "POST POST", reconcile.Done},
		{mute, "cut 422", "POST POST", reconcile.Unconfirmed},
		{mute, "cut 429 429", "POST POST POST", reconcile.Unconfirmed},
	} {
		t.Run(fmt.Sprint(c.answers, " askable ", c.askable), func(t *testing.T) {
			t.Parallel()
			g := newRig(t, sqliteAt(t), 1, inTurn(t, c.answers))
			if !c.askable {
				g.address.StatusURL = ""
			}
			g.send("1 "+strings.Replace(string(c.state), "done", "delivered", 1), "")
			g.expect(c.methods, c.state)
			open := g.openMismatches()
			if c.state == reconcile.Done && len(open) > 0 || c.state != reconcile.Done && (len(open) != 1 || string(open[0].Finding) != "action_"+string(c.state)) {
				t.Errorf("the open mismatches are %+v", open)
			}
		})
	}
}

func TestTheAttemptIsOnRecordBeforeTheRequest(t *testing.T) {
	eachStore(t, func(t *testing.T, location string) {
		var g atomic.Pointer[rig]
		g.Store(newRig(t, location, 1, func(_ http.ResponseWriter, _ *http.Request, id string) {
			if attempts := g.Load().attempts(id); len(attempts) != 1 || attempts[0].Outcome != store.OutcomeOpen {
				t.Errorf("on record: %+v", attempts)
			}
		}))
		g.Load().send("1 delivered", "")
	})
}

func TestAfterACrash(t *testing.T) {
	for name, c := range map[string]struct {
		later            time.Duration
		prepare          func(*rig)
		answers, methods string
		result           string
		state            reconcile.ActionState
	}{
		"it asks":                    {48 * time.Hour, func(*rig) {}, "done", "GET", "1 delivered", reconcile.Done},
		"it asks, and sends":         {48 * time.Hour, func(*rig) {}, "not_done 200", "GET POST", "1 delivered", reconcile.Done},
		"it waits out the claim":     {29 * time.Second, func(*rig) {}, "done", "GET", "1 delivered", reconcile.Done},
		"the key is still known":     {23 * time.Hour, withoutStatus, "200", "POST", "1 delivered", reconcile.Done},
		"the key may be forgotten":   {24*time.Hour - time.Second, withoutStatus, "", "", "1 unconfirmed", reconcile.Unconfirmed},
		"paused, it is only asked":   {time.Hour, pause, "not_done", "GET", "1 withheld until a run decides again", reconcile.Ready},
		"paused, it may prove done":  {time.Hour, pause, "done", "GET", "1 delivered", reconcile.Done},
		"paused, it is not repeated": {time.Hour, func(g *rig) { pause(g); withoutStatus(g) }, "", "", "1 withheld until a run decides again", reconcile.Sending},
		"the endpoint has moved": {time.Hour, func(g *rig) { g.address.URL = strings.Replace(g.address.URL, "127.0.0.1", "localhost", 1) },
			"", "", "1 unconfirmed", reconcile.Unconfirmed},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			g := newRig(t, sqliteAt(t), 1, inTurn(t, c.answers))
			g.crash()
			claimEnds := g.attempts("act_1")[0].NextAt
			g.ahead = c.later
			c.prepare(g)
			g.send(c.result, "")
			g.expect(c.methods, c.state)
			if attempts := g.attempts("act_1"); len(attempts) > 1 && attempts[1].StartedAt.Before(claimEnds) {
				t.Errorf("it was taken up at %s, under a claim until %s", attempts[1].StartedAt, claimEnds)
			}
		})
	}
}

func withoutStatus(g *rig) { g.address.StatusURL = "" }
func pause(g *rig)         { g.change("act_1", func(a *reconcile.Action) { a.Paused = true }) }

func TestApprovalStartsAfresh(t *testing.T) {
	eachStore(t, func(t *testing.T, location string) {
		g := newRig(t, location, 1, inTurn(t, "429 429 429  422  500 500 500 500  pending  500 200"))
		for _, result := range []string{"1 refused", "1 refused", "1 unconfirmed", "1 unconfirmed"} {
			g.send(result, "")
			if open := g.openMismatches(); len(open) != 1 || open[0].ActionIDs != "act_1" {
				t.Fatalf("after %s, the open mismatches are %+v", result, open)
			}
			g.change("act_1", g.move(reconcile.Approve))
		}
		g.send("1 delivered", "")
		g.expect("POST POST POST POST POST GET GET GET GET GET POST", reconcile.Done)
		if open := g.openMismatches(); len(open) > 0 {
			t.Errorf("still open: %+v", open[0])
		}
	})
}

func TestChangesDuringARequestStand(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		event  reconcile.EventKind // none to pause it
		code   int
		result string
		state  reconcile.ActionState
	}{
		{reconcile.Settle, 200, "1 delivered", reconcile.Settled},
		{reconcile.Settle, 500, "1 dealt with elsewhere", reconcile.Settled},
		{reconcile.MarkDone, 422, "1 dealt with elsewhere", reconcile.Done},
		{"", 429, "1 withheld until a run decides again", reconcile.Ready},
	} {
		var g atomic.Pointer[rig]
		g.Store(newRig(t, sqliteAt(t), 1, func(w http.ResponseWriter, _ *http.Request, id string) {
			if c.event == "" {
				pause(g.Load())
			} else {
				g.Load().change(id, g.Load().move(c.event))
			}
			w.WriteHeader(c.code)
		}))
		g.Load().send(c.result, "")
		g.Load().expect("POST", c.state)
	}
}

func TestALateDoneAfterARejectionIsShownAtOnce(t *testing.T) {
	t.Parallel()
	var g atomic.Pointer[rig]
	g.Store(newRig(t, sqliteAt(t), 2, func(_ http.ResponseWriter, _ *http.Request, id string) {
		g.Load().change(id, g.Load().move(reconcile.LoseTrack))
		g.Load().change(id, g.Load().move(reconcile.Reject))
	}))
	g.Load().change("act_2", func(a *reconcile.Action) { a.MatchKey = "R00001" }) // as if ordered in its place
	g.Load().send("1 delivered; 1 withheld until a run decides again", "")
	g.Load().expect("POST", reconcile.Done)
	if open := g.Load().openMismatches(); len(open) != 1 || open[0].Finding != reconcile.ActionConflict || !strings.Contains(open[0].Detail, "had rejected it") {
		t.Errorf("the open mismatches are %+v", open)
	}
}

func TestAStoppedRailSendsNothing(t *testing.T) {
	t.Parallel()
	g := newRig(t, sqliteAt(t), 1, accept)
	must(t, g.store.Change(t.Context(), func(tx *store.Tx) error {
		return tx.SaveRail(&engine.RailStatus{Rail: "upi", Stopped: true})
	}))
	g.send("1 withheld until a run decides again", "")
	g.expect("", reconcile.Ready)
}

func TestAClaimThatGoesStaleIsCheckedAgain(t *testing.T) {
	t.Parallel()
	var g atomic.Pointer[rig]
	g.Store(newRig(t, sqliteAt(t), 3, func(_ http.ResponseWriter, _ *http.Request, id string) {
		if id == "act_2" {
			g.Load().change("act_3", func(a *reconcile.Action) { a.Paused = true })
			time.Sleep(deliver.FreshFor)
		}
	}))
	g.Load().limits.Concurrency = 1
	g.Load().send("2 delivered; 1 withheld until a run decides again", "")
	if a := g.Load().actions()[2]; a.State != reconcile.Ready || len(g.Load().seen()) != 2 {
		t.Errorf("after %v, the last is %s", g.Load().seen(), a.State)
	}
}

func TestAReferenceGoesInOrder(t *testing.T) {
	t.Parallel()
	g := newRig(t, sqliteAt(t), 3, inTurn(t, "429 200 422 422"))
	g.change("act_1", func(a *reconcile.Action) { a.MatchKey, a.Ends = "R", true })
	g.change("act_2", func(a *reconcile.Action) { a.MatchKey = "R" })
	g.change("act_3", func(a *reconcile.Action) { a.MatchKey, a.Kind = "R", reconcile.Fail })
	g.send("1 delivered; 2 refused", "")
	if want := []string{"POST act_3", "POST act_3", "POST act_2", "POST act_1"}; !slices.Equal(g.seen(), want) {
		t.Errorf("the requests were %v", g.seen())
	}
	if open := g.openMismatches(); len(open) != 1 || open[0].ActionIDs != "act_1 act_2" {
		t.Errorf("the open mismatches are %+v", open)
	}
}

func TestRetryAfter(t *testing.T) {
	t.Parallel()
	var busy atomic.Bool
	busy.Store(true)
	g := newRig(t, sqliteAt(t), 5, func(w http.ResponseWriter, _ *http.Request, _ string) {
		if busy.Swap(false) {
			w.Header().Set("Retry-After", "3600")
			w.WriteHeader(http.StatusTooManyRequests)
		}
	})
	g.limits.Concurrency = 1
	g.send("5 waiting for a later try", "pause of 1h0m0s")
	g.expect("POST", reconcile.Ready)
	g.send("4 delivered; 1 waiting for a later try", "429")
	g.ahead = time.Hour
	g.send("1 delivered", "")
}

func TestAWrongAddressOrSecretStopsAtOnce(t *testing.T) {
	t.Parallel()
	for code, state := range map[string]reconcile.ActionState{"401": reconcile.Ready, "307": reconcile.Sending, "303": reconcile.Sending} {
		g := newRig(t, sqliteAt(t), 50, inTurn(t, code))
		g.limits.Concurrency = 1
		g.send("50 waiting for a later try", "check the URL and the secret: HTTP "+code)
		g.expect("POST", state)
	}
}

func TestAnOutageLeavesMostActionsUntried(t *testing.T) {
	t.Parallel()
	g := newRig(t, sqliteAt(t), 1000, func(w http.ResponseWriter, _ *http.Request, _ string) { w.WriteHeader(http.StatusNotFound) })
	if _, err := g.sender().Send(t.Context(), g.items()); err == nil || !strings.Contains(err.Error(), "80 actions in a row") {
		t.Errorf("sending gave %v", err)
	}
	if ready := len(g.actions(reconcile.Ready)); ready < 900 {
		t.Errorf("only %d are still ready", ready)
	}
}

func TestNoConnectionIsNoDoubt(t *testing.T) {
	t.Parallel()
	untrusted := httptest.NewUnstartedServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a request came") }))
	untrusted.Config.ErrorLog = log.New(io.Discard, "", 0)
	untrusted.StartTLS()
	defer untrusted.Close()
	g := newRig(t, sqliteAt(t), 1, accept)
	g.address.URL = strings.Replace(untrusted.URL, "//", "//user:hunter22@", 1) + "/?token=opensesame"
	g.send("1 refused", "")
	if note := g.actions()[0].Note(); !strings.Contains(note, "certificate") || strings.Contains(note, "hunter22") || strings.Contains(note, "opensesame") {
		t.Errorf("the note is %q", note)
	}
}

func TestATimeoutIsAskedAbout(t *testing.T) {
	t.Parallel()
	g := newRig(t, sqliteAt(t), 1, func(w http.ResponseWriter, r *http.Request, id string) {
		if r.Method == http.MethodPost {
			<-r.Context().Done()
		}
		tell(w, id, "done")
	})
	g.limits.Timeout = 2 * time.Second
	g.send("1 delivered", "")
	g.expect("POST GET", reconcile.Done)
}

func TestAnswersLeakNothing(t *testing.T) {
	t.Parallel()
	g := newRig(t, sqliteAt(t), 1, func(w http.ResponseWriter, r *http.Request, _ string) {
		_, password, _ := r.BasicAuth()
		w.WriteHeader(http.StatusUnprocessableEntity)
		fmt.Fprintf(w, `{"reason": "4111 1111 1111 1111 %s %s %s\u0000", "card": "5555555555554444"}`, password, r.URL.Query().Get("token"), testSecret)
	})
	g.address.URL = strings.Replace(g.address.URL, "//", "//user:hunter22@", 1) + "?token=opensesame"
	g.send("1 refused", "")
	want := `HTTP 422 Unprocessable Entity, "**** **** **** 1111 *** *** whsec_***\x00"`
	if note, attempt := g.actions()[0].Note(), g.attempts("act_1")[0]; note != want || attempt.Detail != want || strings.Contains(attempt.Host, "user") {
		t.Errorf("the note is %s, and the attempt %+v", note, attempt)
	}
}

func TestAnInterruptRecordsWhatIsUnderWay(t *testing.T) {
	eachStore(t, func(t *testing.T, location string) {
		ctx, interrupt := context.WithCancel(t.Context())
		defer interrupt()
		g := newRig(t, location, 100, func(http.ResponseWriter, *http.Request, string) { interrupt() })
		result, err := g.sender().Send(ctx, g.items())
		if !errors.Is(err, context.Canceled) || len(result.Delivered) != len(g.seen()) || len(g.actions(reconcile.Ready)) != 100-len(g.seen()) {
			t.Errorf("%d requests gave %s and %v", len(g.seen()), result, err)
		}
	})
}

// The endpoint here has no idempotency keys at all, so any second send would pay twice.
func TestSendersTogetherPayEachOnce(t *testing.T) {
	eachStore(t, func(t *testing.T, location string) {
		const actions, senders = 400, 3
		var mutex sync.Mutex
		paid, faults := map[string]int{}, rand.New(rand.NewPCG(1, 2))
		var atOnce atomic.Int32
		g := newRig(t, location, actions, func(w http.ResponseWriter, r *http.Request, id string) {
			if atOnce.Add(1) > senders*2 {
				t.Error("too many requests at once")
			}
			defer atOnce.Add(-1)
			mutex.Lock()
			defer mutex.Unlock()
			switch fault := faults.IntN(12); {
			case fault == 0:
				panic(http.ErrAbortHandler)
			case fault == 1:
				w.WriteHeader(http.StatusTooManyRequests)
			case r.Method == http.MethodGet:
				tell(w, id, []string{"not_done", "done"}[min(paid[id], 1)])
			default:
				if paid[id]++; fault < 4 {
					panic(http.ErrAbortHandler)
				}
			}
		})
		g.limits.Concurrency, g.limits.MaxAttempts, g.limits.Backoff = 2, 20, time.Microsecond
		var group sync.WaitGroup
		for range senders {
			items := g.items()
			group.Go(func() {
				if _, err := g.sender().Send(t.Context(), items); err != nil {
					t.Error(err)
				}
			})
		}
		group.Wait()
		for _, a := range g.actions() {
			if a.State != reconcile.Done || paid[a.ID] != 1 {
				t.Errorf("%s is %s, and was paid %d times", a.ID, a.State, paid[a.ID])
			}
		}
	})
}
