// Package reconcile is the vocabulary of reconciliation: money, payments,
// settlement lines, mismatches, and actions with the moves that they may make.
// It touches no file, store or clock.
//
// "Debit" always means that the shopper was debited. Package rules decides what
// to do about the facts, and package engine runs a night.
package reconcile
