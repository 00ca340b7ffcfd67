// Package survival holds only tests. They kill the built command, take away its
// database or its disk, disturb its files and damage its store, and then demand
// the actions and reports of a history in which none of that happened.
//
// Each is brief by default. With SOAK=1, TestSoak runs them at length.
package survival
