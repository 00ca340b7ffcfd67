package engine

import (
	"io"
	"runtime"
)

// turns shares the cores among the feeds. The payments take about twice the work
// of any other, and shared evenly they would be left running alone at the end.
// So they keep a core throughout, and the others take turns on the rest.
type turns chan struct{}

// Every file takes as many turns, so that they all end together.
const (
	turnsInFile = 64
	leastTurn   = 1 << 20 // bytes
)

func newTurns() turns { return make(turns, runtime.GOMAXPROCS(0)) }

func (t turns) take() { t <- struct{}{} }
func (t turns) give() { <-t }

// turnTaker lets the next feed have its core now and then.
type turnTaker struct {
	io.Reader
	turns      turns
	size, read int64 // of the file, and in this turn
}

func (t *turnTaker) Read(buffer []byte) (int, error) {
	if t.read > max(t.size/turnsInFile, leastTurn) {
		t.turns.give()
		t.turns.take()
		t.read = 0
	}
	size, err := t.Reader.Read(buffer)
	t.read += int64(size)
	return size, err
}
