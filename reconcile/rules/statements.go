package rules

import (
	"fmt"
	"slices"

	"reconcile/reconcile"
)

type filedStatement struct {
	reconcile.Statement
	file    *reconcile.File
	problem string
}

// brokenChains returns the statements that do not open where the last one
// closed, or that end an account on a page that is not the last.
// Within a date they may come in any order, and any may be sent twice.
func brokenChains(files []*reconcile.File, waived func(reconcile.Date) bool) (broken []filedStatement) {
	type account struct {
		name     string
		currency reconcile.Currency
	}
	var accounts []account
	queues, seen := map[account][]filedStatement{}, map[reconcile.Statement]bool{}
	for _, file := range files {
		for _, s := range file.Proof.Statements {
			a := account{s.Account, s.Closing.Currency}
			if !slices.Contains(accounts, a) {
				accounts = append(accounts, a)
			}
			if !seen[s] {
				seen[s], queues[a] = true, append(queues[a], filedStatement{Statement: s, file: file})
			}
		}
	}
	for _, a := range accounts {
		var last *filedStatement
		for queue := queues[a]; len(queue) > 0; queue = queue[1:] {
			at := nextInChain(queue, last)
			queue[0], queue[at] = queue[at], queue[0]
			next := &queue[0]
			if last != nil && next.Opening != last.Closing && !anyWaived(waived, last.file.Date, next.file.Date) {
				next.problem = fmt.Sprintf("opens at %s, but the one before closed at %s. Fetch the statement between them", next.Opening, last.Closing)
				broken = append(broken, *next)
			}
			last = next
		}
		if last != nil && last.Unfinished && last.problem == "" && !waived(last.file.Date) {
			last.problem = "says that another page follows. Fetch that page"
			broken = append(broken, *last)
		}
	}
	return broken
}

// nextInChain picks among the statements of the earliest date: one that opens
// where last closed (an empty one first), else one that follows none of the others.
func nextInChain(queue []filedStatement, last *filedStatement) int {
	count := 1
	for count < len(queue) && queue[count].file.Date == queue[0].file.Date {
		count++
	}
	day := queue[:count]
	follows := func(s filedStatement) bool { return last != nil && s.Opening == last.Closing }
	for _, fits := range []func(filedStatement) bool{
		func(s filedStatement) bool { return follows(s) && s.Opening == s.Closing },
		follows,
		func(s filedStatement) bool {
			return !slices.ContainsFunc(day, func(o filedStatement) bool { return o.Statement != s.Statement && o.Closing == s.Opening })
		},
	} {
		if at := slices.IndexFunc(day, fits); at >= 0 {
			return at
		}
	}
	return 0
}

func anyWaived(waived func(reconcile.Date) bool, after, through reconcile.Date) bool {
	for date := min(after+1, through); date <= through; date++ {
		if waived(date) {
			return true
		}
	}
	return false
}
