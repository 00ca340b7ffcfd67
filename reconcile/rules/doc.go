// Package rules has everything that proposes, holds, releases or recalls an action.
// It is pure: facts go in, and no file, store or clock is touched. What it makes
// of the facts never depends on the order in which they came.
//
// Read the files in this order:
//
//	rail.go        a rail as of a date
//	gaps.go        which files are owed; statements.go, whether statements follow on
//	window.go      when silence becomes evidence
//	case.go        all that is known under one reference
//	evidence.go    which payments stand, and what each source shows; lines.go counts each line once
//	belonging.go   lines that belong to another reference than they name
//	reuse.go       a reference that is used again
//	keys.go        idempotency keys, and whose they are
//	balance.go     what was taken, returned, recorded and is due
//	duplicates.go  payments that moved, and orders that were paid twice
//	findings.go    what is wrong, in the terms of conditions.go
//	proposals.go   what to do about it
//	release.go     what holds an action; surroundings.go gathers what other references say
//	review.go      what new facts say of an action that was released
//	outcome.go     how a verdict changes what was stored; mismatches.go, whose turn it is
//	precheck.go    the last test before approving, sending or mending
//	byhand.go      what a person may do
//	payouts.go     whether a provider's batches reached the bank
package rules
