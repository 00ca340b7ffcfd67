// Package engine runs a night. It gathers the facts of each reference, asks package
// rules about them, and commits the answers in one transaction. It has no rule of its own.
//
// A run has four steps:
//
//	scan    finds new and changed files
//	ingest  reads them into a temporary spill
//	match   merges each match key's facts: archives what is clean, keeps what waits, and sets exceptions aside
//	decide  relates the exceptions to each other, and writes their mismatches and actions
//
// Whatever it keeps beside the facts only says where to look or when to look again.
// No verdict rests on it.
package engine
