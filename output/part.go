package output

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/ipc"

	"github.com/mcsgd/mcsgd/internal/arrowsafe"
	"github.com/mcsgd/mcsgd/runner"
	"github.com/mcsgd/mcsgd/tally"
	"github.com/mcsgd/mcsgd/usage"
)

// Header says of which run a journal or a shard is a part. Only Stages and Shard
// are interpreted here, so any simulator's groups can be stored.
type Header struct {
	// Config and Plan are JSON, equal in all the parts of one run. Context is JSON
	// too: what else it takes to read the groups when the problem is not at hand.
	Config, Plan, Context string
	Stages                []Layout
	Shard                 runner.Shard
}

// Layout is how a stage is cut into groups.
type Layout struct {
	tally.Shape
	Blocks int `json:"blocks"`
	Groups int `json:"groups"`
	// BlockCost is about the seconds that one block takes.
	BlockCost float64 `json:"block_cost"`
}

// Groups lists the groups of the header's shard, none begun.
func (h *Header) Groups() []*runner.Group {
	stages := make([]runner.Stage, len(h.Stages))
	for i, stage := range h.Stages {
		stages[i].Groups = stage.Groups
	}
	return h.Shard.Select(runner.AllGroups(stages))
}

// BlocksIn is the number of blocks in a group when it is finished.
func (h *Header) BlocksIn(g *runner.Group) int {
	_, count := runner.Span(h.Stages[g.Stage].Blocks, h.Stages[g.Stage].Groups, g.Index)
	return count
}

func (h *Header) schema(kind Kind) *arrow.Schema {
	stages, _ := json.Marshal(h.Stages) // costs are finite
	return newSchema(recordFields(), kind, h.Config, "plan", h.Plan, "context", h.Context, "stages", string(stages), "shard", h.Shard.String())
}

// header reads and checks the header of a journal or a shard.
func (s *stored) header() (h Header, err error) {
	const mostStages, mostGroups, longestSide = 64, 1 << 14, 1 << 26
	if err := s.verify(); err != nil {
		return h, err
	}
	if kind := s.kind(); kind != ShardKind && kind != JournalKind {
		return h, usage.Errorf("%s is a %.20s file: name a shard, which --shard I/N writes", s.file.Name(), kind)
	}
	h = Header{Config: s.get("config"), Plan: s.get("plan"), Context: s.get("context")}
	if text := s.get("shard"); text != "" || s.kind() == ShardKind {
		h.Shard, err = runner.ParseShard(text)
	}
	valid := err == nil && json.Unmarshal([]byte(s.get("stages")), &h.Stages) == nil && len(h.Stages) <= mostStages
	groups := 0
	for _, l := range h.Stages {
		valid = valid && min(l.Records, l.Rates, l.Channels, l.Groups) > 0 && max(l.Records, l.Rates, l.Channels) <= longestSide &&
			l.Groups <= min(l.Blocks, mostGroups)
		groups += l.Groups
	}
	if !valid || groups < max(h.Shard.Count, 1) {
		return h, s.damaged(errors.New("its header is not valid"))
	}
	return h, nil
}

// Part is what a journal or a shard holds of a run.
type Part struct {
	Header
	// Groups are those of the header's shard, begun or not.
	Groups []*runner.Group
	// Theory is the run's exact values, or nil while they are being worked out.
	Theory []float64
	// Kernels names those that did the work, in order and joined by +.
	Kernels string
	// Damaged says that some of a journal was unreadable, and is left out.
	Damaged bool
}

// NewPart returns a part in which nothing is done.
func NewPart(h Header) *Part { return &Part{Header: h, Groups: h.Groups()} }

// AddKernels records more kernels, given as in Kernels.
func (p *Part) AddKernels(more string) {
	names := strings.FieldsFunc(p.Kernels+"+"+more, func(r rune) bool { return r == '+' })
	slices.Sort(names)
	p.Kernels = strings.Join(slices.Compact(names), "+")
}

// Cost returns the reckoned seconds of the blocks that are done, and of all the part's.
func (p *Part) Cost() (done, total float64) {
	for _, g := range p.Groups {
		cost := p.Stages[g.Stage].BlockCost
		total += float64(p.BlocksIn(g)) * cost
		if g.Sum != nil {
			done += float64(g.Sum.Blocks) * cost
		}
	}
	return done, total
}

// Finished reports whether the part has all its blocks, and the theory.
func (p *Part) Finished() bool {
	return p.Theory != nil && !slices.ContainsFunc(p.Groups, func(g *runner.Group) bool { return g.Sum == nil || g.Sum.Blocks < p.BlocksIn(g) })
}

// Bytes is about the size of the part's file when it is finished, without the theory.
func (p *Part) Bytes() (bytes int64) {
	for _, g := range p.Groups {
		bytes += p.Stages[g.Stage].Bytes() + recordFraming
	}
	return bytes
}

// ReadHeader checks a shard, or the head of a journal, without keeping its groups.
func ReadHeader(path string) (Header, Kind, error) {
	s, err := openStored(path)
	if err != nil {
		return Header{}, "", err
	}
	defer s.close()
	h, err := s.header()
	return h, s.kind(), err
}

// ReadPart reads a shard, or all that is sound of a journal, whose run may be going on.
func ReadPart(path string) (*Part, error) {
	s, err := openStored(path)
	if err != nil {
		return nil, err
	}
	defer s.close()
	h, err := s.header()
	if err != nil {
		return nil, err
	}
	part := NewPart(h)
	s.readRecords(part)
	if s.kind() == ShardKind && (part.Damaged || !part.Finished()) {
		return nil, s.damaged(errors.New("it lacks some of its groups"))
	}
	return part, nil
}

// readRecords fills a part with the last sound record of each group. It returns where
// in a stream those lie.
func (s *stored) readRecords(part *Part) map[recordKey]extent {
	groups := make(map[recordKey]*runner.Group, len(part.Groups))
	for _, g := range part.Groups {
		groups[recordKey{g.Stage, g.Index}] = g
	}
	places, start := map[recordKey]extent{}, s.Offset()
	err := s.Each(func(batch arrow.Record) error {
		place := extent{start, s.Offset() - start}
		start = s.Offset()
		var r record
		sound := arrowsafe.Guard(func() error { return r.decode(batch) }) == nil
		switch g := groups[r.recordKey]; {
		case sound && r.recordKey == theoryKey:
			part.Theory = r.values
		case sound && g != nil && r.fits(part.Stages[g.Stage].Shape, part.BlocksIn(g)):
			g.Sum = &tally.Tally{Shape: part.Stages[g.Stage].Shape, Blocks: r.blocks, Exponents: r.exponents, Values: r.values}
		default:
			part.Damaged = true
			return nil
		}
		part.AddKernels(r.kernels)
		places[r.recordKey] = place
		return nil
	})
	// A journal has no end marker, so it always ends as if cut off. More than one
	// record's worth of bytes beyond that point shows a damaged length.
	cutOff := errors.Is(err, arrowsafe.ErrTruncated) &&
		slices.ContainsFunc(part.Stages, func(l Layout) bool { return s.size-s.Offset() <= l.Bytes()+recordFraming })
	if s.stream && !cutOff || !s.stream && err != nil {
		part.Damaged = true
	}
	return places
}

// CheckShardFile refuses a path that cannot be written and, unless force is set,
// one that holds anything but this shard of this run.
func CheckShardFile(path, config string, shard runner.Shard, force bool) error {
	return checkReplaceable(path, ShardKind, config, force, "shard", shard.String())
}

// WriteShardFile puts a finished shard in place. It refuses what CheckShardFile does.
func WriteShardFile(path string, part *Part, force bool) error {
	if !part.Finished() {
		return fmt.Errorf("shard %s is not finished", part.Shard)
	}
	if err := CheckShardFile(path, part.Config, part.Shard, force); err != nil {
		return err
	}
	records := []record{{recordKey: theoryKey, kernels: part.Kernels, values: part.Theory}}
	for _, g := range part.Groups {
		records = append(records, groupRecord(g, part.Kernels))
	}
	return writeSealed(path, part.schema(ShardKind), func(file *ipc.FileWriter, schema *arrow.Schema) error {
		for _, r := range records {
			if err := file.Write(r.encode(schema)); err != nil {
				return err
			}
		}
		return nil
	})
}
