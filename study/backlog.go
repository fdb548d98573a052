package study

import (
	"sync"
	"time"

	"github.com/mcsgd/mcsgd/runner"
)

const (
	// Finished groups of largeGroup bytes or more wait up to backlogDelay for the journal.
	// A short run of many steps then ends before it spends its time on writing them.
	largeGroup   = 1 << 20
	backlogDelay = 5 * time.Second
	// mostBacklog is the bytes that a run told to stop can still write in good time.
	mostBacklog = 128 << 20
)

// backlog holds finished groups, which no longer change, on their way to the journal.
type backlog struct {
	// save is called from several goroutines at once.
	save func(*runner.Group) error

	lock    sync.Mutex
	waiting []*runner.Group
	bytes   int64
	timer   *time.Timer
}

// add saves a finished group, now or soon.
func (b *backlog) add(g *runner.Group) error {
	size := g.Sum.Bytes()
	b.lock.Lock()
	if size < largeGroup || b.bytes+size > mostBacklog {
		b.lock.Unlock()
		return b.save(g)
	}
	defer b.lock.Unlock()
	if b.waiting == nil {
		b.timer = time.AfterFunc(backlogDelay, func() { _ = b.flush() }) // the journal repeats a failure at its next use
	}
	b.waiting, b.bytes = append(b.waiting, g), b.bytes+size
	return nil
}

// flush saves all that waits.
func (b *backlog) flush() error {
	b.lock.Lock()
	defer b.lock.Unlock()
	for _, g := range b.take() {
		if err := b.save(g); err != nil {
			return err
		}
	}
	return nil
}

// drop forgets all that waits, once the run's file is in place.
func (b *backlog) drop() {
	b.lock.Lock()
	defer b.lock.Unlock()
	b.take()
}

func (b *backlog) take() []*runner.Group {
	groups := b.waiting
	if groups != nil {
		b.timer.Stop()
	}
	b.waiting, b.bytes = nil, 0
	return groups
}
