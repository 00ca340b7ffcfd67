// Package reconcile decides what to do about every debit left uncertain.
//
// The rules are pure: [Decide] turns the facts of one reference into findings
// and actions. [Job.Run] gathers those facts from the ledger and the settlement
// files, remembers them in a [Store], and commits the decisions in one
// transaction. "Debit" always means that the shopper was debited.
package reconcile
