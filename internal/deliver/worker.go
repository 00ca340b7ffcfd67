package deliver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"reconcile/reconcile"
	"reconcile/store"
)

const (
	// A commit for each request would be slow, and a claim on many would go stale.
	// So a claim is as large as can be started in half of freshFor, and whatever
	// has not started by freshFor is withdrawn, to be checked again.
	freshFor = time.Second
	maxClaim = 256
	// claimMargin is allowed once for committing a claim and starting its
	// requests, and once for recording their answers and for clocks that differ.
	claimMargin = 5 * time.Second

	patience     = 30 * time.Second       // a retry that is further off is left to a later call
	pollInterval = 250 * time.Millisecond // for what another sender has claimed
	// maxFailures in a row show that the fault is the endpoint's. Going on would
	// only use up the attempts of every action, so a worker pauses, and then stops.
	maxFailures = 20
	maxPauses   = 3
	// stopGrace lets answers come in after an interrupt, so that few are left in doubt.
	stopGrace = 5 * time.Second
)

// request is one claimed request.
type request struct {
	*group
	instruction reconcile.Instruction
	attempt     store.Attempt
	isFirst     bool // of its action
	answer      Answer
	took        time.Duration
}

// worker is one call's work for one endpoint. One goroutine has all its state
// and the store; the others only make a request each.
type worker struct {
	*Sender
	to     *Endpoint
	queue  *queue
	result *Result

	epoch, began time.Time     // the sender's clock and the system's, read together
	latency      time.Duration // of recent requests; zero before the first
	underWay     int
	returns      chan *request
	unrecorded   []*request

	failures    int       // since the last success or pause
	pauses      int       // since the last success
	quietUntil  time.Time // by a Retry-After, or a pause
	halted      error     // why nothing more is started
	lastProblem string    // of an action that is left waiting
}

func newWorker(s *Sender, to *Endpoint, actions []*reconcile.Action, result *Result) *worker {
	return &worker{Sender: s, to: to, queue: newQueue(actions), result: result, epoch: s.Now(), began: time.Now(),
		returns: make(chan *request, to.Concurrency)}
}

// now never jumps, even if the system's clock is set.
func (w *worker) now() time.Time { return w.epoch.Add(time.Since(w.began)) }

// outlast returns a context that ends a while after its parent.
func outlast(parent context.Context, grace time.Duration) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(parent))
	stop := context.AfterFunc(parent, func() { time.AfterFunc(grace, cancel) })
	return ctx, func() { stop(); cancel() }
}

func (w *worker) run(ctx context.Context) error {
	requestCtx, endRequests := outlast(ctx, stopGrace)
	defer endRequests()
	storeCtx, endStore := outlast(ctx, 2*stopGrace)
	defer endStore()
	defer w.to.CloseIdleConnections()

	waitingBefore := len(w.result.Waiting)
	for w.awaitWork(ctx) {
		var due []*group
		if w.mayStart(ctx) && w.underWay < w.to.Concurrency {
			due = w.queue.take(w.claimSize(), w.now())
		}
		requests, err := w.turn(storeCtx, due)
		if err != nil { // what is claimed stays in doubt, as after a crash
			return err
		}
		w.start(ctx, requestCtx, requests)
	}
	for _, g := range w.queue.take(math.MaxInt, w.now().Add(MaxRetryAfter)) {
		w.result.Waiting = append(w.result.Waiting, g.actions...)
	}
	if waiting := len(w.result.Waiting) - waitingBefore; waiting > 0 {
		return fmt.Errorf("%d left for a later try: %w", waiting, cmp.Or(w.halted, errors.New(w.lastProblem)))
	}
	return nil
}

func (w *worker) mayStart(ctx context.Context) bool {
	w.halted = cmp.Or(w.halted, context.Cause(ctx))
	return w.halted == nil && !w.now().Before(w.quietUntil)
}

// awaitWork waits until there is an answer to record or a group to claim. It
// returns false when there will be neither.
func (w *worker) awaitWork(ctx context.Context) bool {
	for len(w.unrecorded) == 0 {
		w.halted = cmp.Or(w.halted, context.Cause(ctx))
		var due <-chan time.Time
		var interrupted <-chan struct{}
		if at, found := w.queue.nextAt(); found && w.halted == nil && w.underWay < w.to.Concurrency {
			now := w.now()
			due, interrupted = time.After(max(at.Sub(now), w.quietUntil.Sub(now))), ctx.Done()
		} else if w.underWay == 0 {
			return false
		}
		select {
		case q := <-w.returns:
			w.receive(q)
		case <-interrupted:
		case <-due:
			return true
		}
	}
	for len(w.returns) > 0 {
		w.receive(<-w.returns)
	}
	return true
}

func (w *worker) claimSize() int {
	size := w.to.Concurrency - w.underWay
	if w.latency > 0 {
		size += int(time.Duration(w.to.Concurrency) * freshFor / 2 / w.latency)
	}
	return min(size, maxClaim)
}

// turn records answers and claims groups, in one transaction.
func (w *worker) turn(ctx context.Context, due []*group) (requests []*request, err error) {
	var ids []string
	for _, g := range due {
		ids = append(ids, g.action().ID)
	}
	for _, q := range w.unrecorded {
		ids = append(ids, q.instruction.ID)
	}
	if len(ids) == 0 {
		return nil, nil
	}
	var ledgerErr error
	err = w.Store.Change(ctx, func(tx *store.Tx) error {
		b, err := openBatch(tx, ids)
		if err != nil {
			return err
		}
		if ledgerErr, err = b.prepare(ctx, w.Settings, ids[:len(due)]); err != nil {
			return err
		}
		b.now = w.now()
		for _, q := range w.unrecorded {
			w.record(b, q)
		}
		for _, g := range due {
			if ledgerErr != nil {
				w.queue.put(g, b.now)
			} else if q := w.consider(b, g); q != nil {
				requests = append(requests, q)
			}
		}
		return b.save()
	})
	w.unrecorded, w.halted = nil, cmp.Or(w.halted, ledgerErr)
	return requests, err
}

func (w *worker) record(b *batch, q *request) {
	r := b.records[q.instruction.ID]
	b.recordAnswer(r, w.to, q.attempt.Number, q.answer)
	switch {
	case q.answer.Outcome == store.OutcomeDone:
		w.finish(q.group, r, &w.result.Delivered)
	case r.awaitsDelivery():
		q.actions[0] = &r.Action
		w.queue.put(q.group, b.now)
	default:
		w.finish(q.group, r, w.listFor(r))
	}
}

// consider makes a group's next move, and returns its request if it has one.
func (w *worker) consider(b *batch, g *group) *request {
	r := b.records[g.action().ID]
	if !r.awaitsDelivery() {
		w.finish(g, r, &w.result.Overtaken)
		return nil
	}
	h := r.history()
	switch next, wait := w.to.next(&h, r.mayGo(), b.now), h.nextAt.Sub(b.now); {
	case next.step == store.StepHandOver:
		b.handOver(r, h.inDoubt, next.why)
		w.finish(g, r, w.listFor(r))
	case next.step != "":
		return &request{group: g, instruction: r.Instruction, attempt: b.claim(r, w.to, next.step), isFirst: h.sends == 0}
	case wait <= 0:
		w.finish(g, r, &w.result.Withheld)
	case h.last.Outcome == store.OutcomeOpen && wait <= w.to.claimLength()+patience:
		w.queue.put(g, b.now.Add(min(wait, pollInterval)))
	case wait <= patience:
		w.queue.put(g, h.nextAt)
	default: // the actions behind it wait too
		w.result.Waiting, w.lastProblem = append(w.result.Waiting, g.actions...), cmp.Or(h.detail, "another sender has a claim")
	}
	return nil
}

// listFor is where an action belongs that no longer awaits delivery.
func (w *worker) listFor(r *record) *[]*reconcile.Action {
	switch r.State {
	case reconcile.Refused:
		return &w.result.Refused
	case reconcile.Unconfirmed:
		return &w.result.Unconfirmed
	default:
		return &w.result.Overtaken
	}
}

// finish moves a group on to its next action.
func (w *worker) finish(g *group, r *record, list *[]*reconcile.Action) {
	*list = append(*list, &r.Action)
	if g.actions = g.actions[1:]; len(g.actions) > 0 {
		w.queue.put(g, w.now())
	}
}

// start makes the claimed requests while their check is fresh, and withdraws the rest.
func (w *worker) start(ctx, requestCtx context.Context, requests []*request) {
	if len(requests) == 0 {
		return
	}
	began, started := w.now(), 0
	startBy := began.Add(min(freshFor, requests[0].attempt.StartedAt.Add(claimMargin).Sub(began)))
	stale := time.After(startBy.Sub(began))
	for started < len(requests) && w.mayStart(ctx) {
		// The deadline is fixed before the check, so that a process that is
		// suspended here cannot send after its claim has ended.
		deadline := time.Now().Add(w.to.Timeout)
		if !w.now().Before(startBy) {
			break
		}
		if w.underWay < w.to.Concurrency && len(w.returns) == 0 {
			go w.call(requestCtx, deadline, requests[started])
			w.underWay, started = w.underWay+1, started+1
			continue
		}
		select {
		case q := <-w.returns:
			w.receive(q)
		case <-stale:
		}
	}
	for _, q := range requests[started:] {
		q.answer, w.unrecorded = Answer{Outcome: store.OutcomeWithdrawn}, append(w.unrecorded, q)
	}
}

func (w *worker) call(ctx context.Context, deadline time.Time, q *request) {
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	began := time.Now()
	if q.attempt.Step == store.StepAsk {
		q.answer = w.to.Ask(ctx, &q.instruction)
	} else {
		q.answer = w.to.Send(ctx, &q.instruction)
	}
	q.took = time.Since(began)
	w.returns <- q
}

// receive keeps an answer for the next turn, and heeds what it says of the endpoint.
func (w *worker) receive(q *request) {
	w.underWay, w.unrecorded = w.underWay-1, append(w.unrecorded, q)
	w.latency = (7*cmp.Or(w.latency, q.took) + q.took) / 8
	a := q.answer
	switch {
	case a.Working:
		w.failures, w.pauses = 0, 0
		return
	case q.isFirst: // a few actions that always fail must not keep the rest from their turn
		w.failures++
	}
	pause := a.RetryAfter
	if w.failures == maxFailures {
		w.failures, w.pauses = 0, w.pauses+1
		pause = max(pause, w.to.delay(w.pauses))
	}
	if until := w.now().Add(pause); until.After(w.quietUntil) {
		w.quietUntil = until
	}
	switch {
	case w.halted != nil:
	case a.TurnedAway:
		w.halted = fmt.Errorf("check the URL and the secret: %s", a.Detail)
	case a.RetryAfter > patience:
		w.halted = fmt.Errorf("it asks for a pause of %s: %s", a.RetryAfter.Round(time.Second), a.Detail)
	case w.pauses > maxPauses:
		w.halted = fmt.Errorf("%d actions in a row have failed, the last with: %s", w.pauses*maxFailures, a.Detail)
	}
}
