package runner

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// Shard is part Index of a run cut into Count parts. The zero value is the run uncut.
type Shard struct{ Index, Count int }

// ParseShard reads I/N.
func ParseShard(text string) (Shard, error) {
	before, after, _ := strings.Cut(text, "/")
	index, indexErr := strconv.Atoi(strings.TrimSpace(before))
	count, countErr := strconv.Atoi(strings.TrimSpace(after))
	switch {
	case indexErr != nil || countErr != nil || count < 1:
		return Shard{}, errors.New("write I/N for part I of N, such as 0/8")
	case index < 0 || index >= count:
		return Shard{}, fmt.Errorf("parts are counted from 0: give 0/%d to %d/%d", count, count-1, count)
	}
	return Shard{index, count}, nil
}

// String is I/N, or empty for the run uncut.
func (s Shard) String() string {
	if s.Count == 0 {
		return ""
	}
	return fmt.Sprintf("%d/%d", s.Index, s.Count)
}

// Select returns the shard's share of all a run's groups. They are dealt in turn,
// so that any two shards differ by at most one group in each stage, and in all.
func (s Shard) Select(all []*Group) []*Group {
	var own []*Group
	for i := s.Index; i < len(all); i += max(s.Count, 1) {
		own = append(own, all[i])
	}
	return own
}

// Ranges writes rising indices of shards as a scheduler takes them, such as 0-3,7.
func Ranges(indices []int) string {
	var parts []string
	for first := 0; first < len(indices); {
		last := first
		for last+1 < len(indices) && indices[last+1] == indices[last]+1 {
			last++
		}
		part := strconv.Itoa(indices[first])
		if last > first {
			part += "-" + strconv.Itoa(indices[last])
		}
		parts, first = append(parts, part), last+1
	}
	return strings.Join(parts, ",")
}
