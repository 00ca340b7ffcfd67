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
	// only use up the attempts of every action, so a courier pauses, and then stops.
	maxFailures = 20
	maxPauses   = 3
	// stopGrace lets answers come in after an interrupt, so that few are left in doubt.
	stopGrace = 5 * time.Second
)

// trip is one claimed request.
type trip struct {
	*errand
	order   reconcile.Order
	attempt store.Attempt
	isFirst bool // of its action
	answer  answer
	took    time.Duration
}

// courier is one call's work for one endpoint. One goroutine has all its state
// and the store; the others only make a request each.
type courier struct {
	*Sender
	to     *Endpoint
	queue  *queue
	result *Result

	epoch, began time.Time     // the sender's clock and the system's, read together
	latency      time.Duration // of recent requests; zero before the first
	underWay     int
	returns      chan *trip
	unrecorded   []*trip

	failures    int       // since the last success or pause
	pauses      int       // since the last success
	quietUntil  time.Time // by a Retry-After, or a pause
	halted      error     // why nothing more is started
	lastProblem string    // of an action that is left waiting
}

func newCourier(s *Sender, to *Endpoint, actions []*reconcile.Action, result *Result) *courier {
	return &courier{Sender: s, to: to, queue: newQueue(actions), result: result, epoch: s.Now(), began: time.Now(),
		returns: make(chan *trip, to.Concurrency)}
}

// now never jumps, even if the system's clock is set.
func (c *courier) now() time.Time { return c.epoch.Add(time.Since(c.began)) }

// outlast returns a context that ends a while after its parent.
func outlast(parent context.Context, grace time.Duration) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(parent))
	stop := context.AfterFunc(parent, func() { time.AfterFunc(grace, cancel) })
	return ctx, func() { stop(); cancel() }
}

func (c *courier) run(ctx context.Context) error {
	requestCtx, endRequests := outlast(ctx, stopGrace)
	defer endRequests()
	storeCtx, endStore := outlast(ctx, 2*stopGrace)
	defer endStore()
	defer c.to.client.CloseIdleConnections()

	waitingBefore := len(c.result.Waiting)
	for c.awaitWork(ctx) {
		var due []*errand
		if c.mayStart(ctx) && c.underWay < c.to.Concurrency {
			due = c.queue.take(c.claimSize(), c.now())
		}
		trips, err := c.turn(storeCtx, due)
		if err != nil { // what is claimed stays in doubt, as after a crash
			return err
		}
		c.start(ctx, requestCtx, trips)
	}
	for _, e := range c.queue.take(math.MaxInt, c.now().Add(maxRetryAfter)) {
		c.result.Waiting = append(c.result.Waiting, e.actions...)
	}
	if waiting := len(c.result.Waiting) - waitingBefore; waiting > 0 {
		return fmt.Errorf("%d left for a later try: %w", waiting, cmp.Or(c.halted, errors.New(c.lastProblem)))
	}
	return nil
}

func (c *courier) mayStart(ctx context.Context) bool {
	c.halted = cmp.Or(c.halted, context.Cause(ctx))
	return c.halted == nil && !c.now().Before(c.quietUntil)
}

// awaitWork waits until there is an answer to record or an errand to claim. It
// returns false when there will be neither.
func (c *courier) awaitWork(ctx context.Context) bool {
	for len(c.unrecorded) == 0 {
		c.halted = cmp.Or(c.halted, context.Cause(ctx))
		var due <-chan time.Time
		var interrupted <-chan struct{}
		if at, found := c.queue.nextAt(); found && c.halted == nil && c.underWay < c.to.Concurrency {
			now := c.now()
			due, interrupted = time.After(max(at.Sub(now), c.quietUntil.Sub(now))), ctx.Done()
		} else if c.underWay == 0 {
			return false
		}
		select {
		case t := <-c.returns:
			c.receive(t)
		case <-interrupted:
		case <-due:
			return true
		}
	}
	for len(c.returns) > 0 {
		c.receive(<-c.returns)
	}
	return true
}

func (c *courier) claimSize() int {
	size := c.to.Concurrency - c.underWay
	if c.latency > 0 {
		size += int(time.Duration(c.to.Concurrency) * freshFor / 2 / c.latency)
	}
	return min(size, maxClaim)
}

// turn records answers and claims errands, in one transaction.
func (c *courier) turn(ctx context.Context, due []*errand) (trips []*trip, err error) {
	var ids []string
	for _, t := range c.unrecorded {
		ids = append(ids, t.order.ID)
	}
	for _, e := range due {
		ids = append(ids, e.action().ID)
	}
	if len(ids) == 0 {
		return nil, nil
	}
	var ledgerErr error
	err = c.Store.Change(ctx, func(tx *store.Tx) error {
		b, err := openBooks(tx, ids)
		if err != nil {
			return err
		}
		if len(due) > 0 { // if the ledger is down, the answers must still be recorded
			ledgerErr = b.checkLedger(ctx, c.Ledger)
		}
		b.now = c.now()
		for _, t := range c.unrecorded {
			c.record(b, t)
		}
		for _, e := range due {
			if ledgerErr != nil {
				c.queue.put(e, b.now)
			} else if t := c.consider(b, e); t != nil {
				trips = append(trips, t)
			}
		}
		return b.save()
	})
	c.unrecorded, c.halted = nil, cmp.Or(c.halted, ledgerErr)
	return trips, err
}

func (c *courier) record(b *books, t *trip) {
	r := b.records[t.order.ID]
	b.settle(r, c.to, t.attempt.Number, t.answer)
	switch {
	case t.answer.outcome == store.OutcomeDone:
		c.finish(t.errand, r, &c.result.Delivered)
	case r.awaitsDelivery():
		t.actions[0] = &r.Action
		c.queue.put(t.errand, b.now)
	default:
		c.finish(t.errand, r, c.listFor(r))
	}
}

// consider makes an errand's next move, and returns its request if it has one.
func (c *courier) consider(b *books, e *errand) *trip {
	r := b.records[e.action().ID]
	if !r.awaitsDelivery() {
		c.finish(e, r, &c.result.Overtaken)
		return nil
	}
	h := r.history()
	switch next, wait := c.to.next(&h, r.stands, b.now), h.nextAt.Sub(b.now); {
	case next.step == store.StepHandOver:
		b.handOver(r, h.inDoubt, next.why)
		c.finish(e, r, c.listFor(r))
	case next.step != "":
		return &trip{errand: e, order: r.Order, attempt: b.claim(r, c.to, next.step), isFirst: h.sends == 0}
	case wait <= 0:
		c.finish(e, r, &c.result.Withheld)
	case h.last.Outcome == store.OutcomeOpen && wait <= c.to.claimLength()+patience:
		c.queue.put(e, b.now.Add(min(wait, pollInterval)))
	case wait <= patience:
		c.queue.put(e, h.nextAt)
	default: // the actions behind it wait too
		c.result.Waiting, c.lastProblem = append(c.result.Waiting, e.actions...), cmp.Or(h.detail, "another sender has a claim")
	}
	return nil
}

// listFor is where an action belongs that no longer awaits delivery.
func (c *courier) listFor(r *record) *[]*reconcile.Action {
	switch r.State {
	case reconcile.Refused:
		return &c.result.Refused
	case reconcile.Unconfirmed:
		return &c.result.Unconfirmed
	default:
		return &c.result.Overtaken
	}
}

// finish moves an errand on to its next action.
func (c *courier) finish(e *errand, r *record, list *[]*reconcile.Action) {
	*list = append(*list, &r.Action)
	if e.actions = e.actions[1:]; len(e.actions) > 0 {
		c.queue.put(e, c.now())
	}
}

// start makes the claimed requests while their check is fresh, and withdraws the rest.
func (c *courier) start(ctx, requestCtx context.Context, trips []*trip) {
	if len(trips) == 0 {
		return
	}
	began, started := c.now(), 0
	startBy := began.Add(min(freshFor, trips[0].attempt.StartedAt.Add(claimMargin).Sub(began)))
	stale := time.After(startBy.Sub(began))
	for started < len(trips) && c.mayStart(ctx) {
		// The deadline is fixed before the check, so that a process that is
		// suspended here cannot send after its claim has ended.
		deadline := time.Now().Add(c.to.Timeout)
		if !c.now().Before(startBy) {
			break
		}
		if c.underWay < c.to.Concurrency && len(c.returns) == 0 {
			go c.travel(requestCtx, deadline, trips[started])
			c.underWay, started = c.underWay+1, started+1
			continue
		}
		select {
		case t := <-c.returns:
			c.receive(t)
		case <-stale:
		}
	}
	for _, t := range trips[started:] {
		t.answer, c.unrecorded = answer{outcome: store.OutcomeWithdrawn}, append(c.unrecorded, t)
	}
}

func (c *courier) travel(ctx context.Context, deadline time.Time, t *trip) {
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	began := time.Now()
	if t.attempt.Step == store.StepAsk {
		t.answer = c.to.ask(ctx, t.order.ID)
	} else {
		t.answer = c.to.send(ctx, &t.order)
	}
	t.took = time.Since(began)
	c.returns <- t
}

// receive keeps an answer for the next turn, and heeds what it says of the endpoint.
func (c *courier) receive(t *trip) {
	c.underWay, c.unrecorded = c.underWay-1, append(c.unrecorded, t)
	c.latency = (7*cmp.Or(c.latency, t.took) + t.took) / 8
	a := t.answer
	switch {
	case a.working:
		c.failures, c.pauses = 0, 0
		return
	case t.isFirst: // a few actions that always fail must not keep the rest from their turn
		c.failures++
	}
	pause := a.retryAfter
	if c.failures == maxFailures {
		c.failures, c.pauses = 0, c.pauses+1
		pause = max(pause, c.to.delay(c.pauses))
	}
	if until := c.now().Add(pause); until.After(c.quietUntil) {
		c.quietUntil = until
	}
	switch {
	case c.halted != nil:
	case a.turnedAway:
		c.halted = fmt.Errorf("check the URL and the secret: %s", a.detail)
	case a.retryAfter > patience:
		c.halted = fmt.Errorf("it asks for a pause of %s: %s", a.retryAfter.Round(time.Second), a.detail)
	case c.pauses > maxPauses:
		c.halted = fmt.Errorf("%d actions in a row have failed, the last with: %s", c.pauses*maxFailures, a.detail)
	}
}
