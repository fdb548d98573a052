package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"
)

// stopGrace is how long a run has to save its work. The steps that cannot be
// cancelled, such as reading a large file, are safe to abandon.
const stopGrace = 900 * time.Millisecond

// signalError is the cause of a context that a signal ended.
type signalError struct{ signal syscall.Signal }

func (e signalError) Error() string {
	return fmt.Sprintf("stopped by signal %d (%v)", int(e.signal), e.signal)
}

// stopOnSignal returns a context that ends at a signal to stop. The program exits
// stopGrace later, unless settle has been called.
func stopOnSignal(parent context.Context) (ctx context.Context, settle func()) {
	ctx, cancel := context.WithCancelCause(parent)
	signals, settled := make(chan os.Signal, 1), make(chan struct{})
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	if warningSignal != 0 {
		signal.Notify(signals, warningSignal)
	}
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signal.Notify(signals, syscall.SIGHUP)
	}
	go func() {
		cause := signalError{(<-signals).(syscall.Signal)}
		cancel(cause)
		select {
		case <-settled:
		case <-time.After(stopGrace):
			exit(cause)
		}
	}()
	return ctx, sync.OnceFunc(func() { close(settled) })
}
