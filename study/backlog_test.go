package study

import (
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/mcsgd/mcsgd/runner"
	"github.com/mcsgd/mcsgd/tally"
)

func TestLargeGroupsWaitButAreNeverLost(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var saved []int
		saves := make(chan int, 5)
		b := &backlog{save: func(g *runner.Group) error {
			saves <- g.Index
			return nil
		}}
		add := func(index, bytes int) {
			shape := tally.Shape{Records: bytes / 12, Rates: 1, Channels: 1}
			if err := b.add(&runner.Group{Index: index, Sum: &tally.Tally{Shape: shape}}); err != nil {
				t.Fatal(err)
			}
		}
		require := func(want ...int) {
			t.Helper()
			for synctest.Wait(); len(saves) > 0; {
				saved = append(saved, <-saves)
			}
			if !slices.Equal(saved, want) {
				t.Fatalf("saved %v, want %v", saved, want)
			}
		}
		add(0, 2*largeGroup)
		add(1, largeGroup/2)
		add(2, mostBacklog)
		require(1, 2)
		time.Sleep(backlogDelay)
		require(1, 2, 0)
		add(3, 2*largeGroup)
		if err := b.flush(); err != nil {
			t.Fatal(err)
		}
		require(1, 2, 0, 3)
		add(4, 2*largeGroup)
		b.drop()
		time.Sleep(2 * backlogDelay)
		require(1, 2, 0, 3)
	})
}
