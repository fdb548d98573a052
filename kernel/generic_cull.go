package kernel

// cull lays the weights times scale end to end from offset, and gives each trial a
// copy for every multiple of 2³² that it covers. It lists the trials with no copy in
// dead and, as far as those go, the parent of each copy past a trial's first. All three
// lists need room for len(weights) + CullTrials entries.
func cull[T Real](dead, parents, _ []uint32, weights []T, scale float64, offset uint64) (deaths, births int) {
	clear(parents)
	position := int64(offset)
	for trial, weight := range weights { // which trials die is random, so there are no branches
		position += int64(float64(weight) * scale)
		extra := int(position>>32) - 1
		position &= 1<<32 - 1
		died := extra >> 63
		dead[deaths], parents[births] = uint32(trial), uint32(trial)
		deaths -= died
		births += extra - died
	}
	births = min(births, deaths)
	parent := uint32(0)
	for i, first := range parents[:births] { // each parent is noted at its first copy only
		parent = max(parent, first)
		parents[i] = parent
	}
	return deaths, births
}

// replace overwrites each dead trial in the packs v with its parent.
func replace[T Real](v []T, dead, parents []uint32, dim int) {
	w := uint(Width[T]())
	place := func(trial uint32) uint { return uint(trial)&^(w-1)*uint(dim) + uint(trial)&(w-1) }
	span := uint(dim-1)*w + 1
	for i, trial := range dead {
		to, from := v[place(trial):][:span], v[place(parents[i]):][:span]
		for at := uint(0); at < span; at += w {
			to[at] = from[at]
		}
	}
}
