package main

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"
	"time"
)

// result is what a process took. A zero is a figure that was not measured.
type result struct {
	wall, cpu  time.Duration
	peakBytes  int64
	storeBytes int64
}

// measure runs a process that must succeed.
func measure(cmd *exec.Cmd) (result, error) {
	// Linux starts a child's peak memory at its parent's, so lower ours. Elsewhere the write fails.
	debug.FreeOSMemory()
	_ = os.WriteFile("/proc/self/clear_refs", []byte("5"), 0)

	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	started := time.Now()
	if err := cmd.Run(); err != nil {
		return result{}, fmt.Errorf("%s: %w\n%s", strings.Join(cmd.Args, " "), err, stderr.Bytes())
	}
	state := cmd.ProcessState
	r := result{wall: time.Since(started), cpu: state.UserTime() + state.SystemTime(), peakBytes: state.SysUsage().(*syscall.Rusage).Maxrss}
	if runtime.GOOS != "darwin" {
		r.peakBytes *= 1024
	}
	return r, nil
}

// median repeats a measurement and returns the run whose wall time is in the middle.
func median(runs int, once func() (result, error)) (result, error) {
	results := make([]result, runs)
	for i := range results {
		var err error
		if results[i], err = once(); err != nil {
			return result{}, err
		}
	}
	slices.SortFunc(results, func(a, b result) int { return cmp.Compare(a.wall, b.wall) })
	return results[runs/2], nil
}

func (b *bench) printHeader() {
	fmt.Fprintf(b.out, "%s/%s, %d cores. CPU and memory are the process's own, without any database server's.\n\n",
		runtime.GOOS, runtime.GOARCH, runtime.NumCPU())
	fmt.Fprintln(b.out, "| Work | Wall | CPU | Peak memory | Store | Notes |\n|---|--:|--:|--:|--:|---|")
}

func (b *bench) printRow(work string, r result, notes ...string) {
	fmt.Fprintf(b.out, "| %s | %s | %s | %s | %s | %s |\n",
		work, seconds(r.wall), seconds(r.cpu), mebibytes(r.peakBytes), mebibytes(r.storeBytes), strings.Join(notes, "; "))
}

func seconds(d time.Duration) string {
	switch {
	case d == 0:
		return ""
	case d < time.Second:
		return fmt.Sprintf("%.3f s", d.Seconds())
	}
	return fmt.Sprintf("%.2f s", d.Seconds())
}

func mebibytes(size int64) string {
	switch {
	case size == 0:
		return ""
	case size < 10<<20:
		return fmt.Sprintf("%.1f MiB", float64(size)/(1<<20))
	}
	return fmt.Sprintf("%d MiB", size>>20)
}

func (r result) against(base result, name string) string {
	return fmt.Sprintf("%.2fx the time of %s", float64(r.wall)/float64(base.wall), name)
}

func (r result) perPayment(payments int) string {
	return fmt.Sprintf("%d bytes a payment", r.storeBytes/int64(payments))
}

// short writes 2000000 as 2M.
func short(count int) string {
	if count >= 1_000_000 {
		return fmt.Sprintf("%gM", float64(count)/1e6)
	}
	return fmt.Sprintf("%gk", float64(count)/1e3)
}
