package linear

import (
	"context"

	"github.com/mcsgd/mcsgd/kernel"
)

// takeSingles takes a slab through steps of one input each, a tile at a time while they last.
func (a *across[T]) takeSingles(first, trials, steps int) {
	packs, take := trials/a.lanes, a.steps
	if a.inPlane {
		take = a.kernels.PlaneSteps
	}
	for step, rows := 0, kernel.TileRows; step < steps; step += rows {
		if steps-step < rows {
			rows = 1
		}
		a.draw(trials, rows, 1)
		lengths, after := a.products[:rows*trials], a.omega[trials:][:rows*trials]
		switch {
		case a.inPlane:
		case rows == kernel.TileRows && a.dim > a.kernels.SmallDim:
			a.kernels.Products(a.products, a.x, a.dim, packs)
		default:
			a.kernels.Squares(lengths, a.x, a.dim)
		}
		a.weighInputs(after, a.omega, lengths, 1)
		take(a.errors(0, first), a.stride, a.rowAlphas, a.exposure, a.exposures, a.x, a.products, a.omega,
			a.sumsOf(0, step), nil, a.dim, a.width, packs, rows)
		if a.isTilted() {
			copy(a.omega[:trials], a.omega[rows*trials:])
		}
	}
}

// takeBatches takes a slab through steps that gather a gradient, a piece of the batch at a time.
func (a *across[T]) takeBatches(ctx context.Context, first, trials, steps int) error {
	// Between pieces, each tile of rates needs a gradient of its own.
	rates, tile := len(a.Rates), len(a.Rates)
	if a.piece < a.Problem.Batch {
		tile = kernel.TileRates
	}
	lengths, after := a.products[:trials], a.omega[trials:][:trials]
	for step := range steps {
		before := a.omega
		for left := a.Problem.Batch; left > 0; left -= a.piece {
			if err := ctx.Err(); err != nil {
				return err
			}
			rows, take := min(a.piece, left), a.kernels.BatchRows
			if rows == left {
				take = a.kernels.BatchStep
			}
			a.draw(trials, 1, rows)
			if a.tiltSlope > 0 {
				a.kernels.Forms(lengths, a.x, a.tables.ones, rows*a.width)
			}
			a.weighInputs(after, before, lengths, rows)
			before = after
			for rate := 0; rate < rates; rate += tile {
				take(a.errors(rate, first), a.stride, a.rowAlphas[rate:min(rate+tile, rates)], a.exposure[rate:], a.exposures[rate*trials:],
					a.x, nil, a.omega, a.sumsOf(rate, step), a.gradient[rate/tile*kernel.GradientSize[T](a.dim):], a.dim, a.width, trials/a.lanes, rows)
			}
		}
		if a.isTilted() {
			copy(a.omega[:trials], after)
		}
	}
	return nil
}

// draw fills x with so many rows for each of some steps of a slab.
func (a *across[T]) draw(trials, steps, rows int) {
	n := trials * a.width * rows
	if a.rows == nil {
		a.stream.Gaussians(a.x, a.tables.roots, n, steps, n)
		return
	}
	offsets := a.offsets[:steps*trials*rows]
	a.pickRows(a.stream, offsets, a.ratios)
	a.kernels.Gather(a.x, a.rows, offsets, a.dim, a.width)
	if a.noise > 0 {
		a.stream.Gaussians(a.noises, a.unitScale, len(offsets), 1, 0)
		for first := 0; first < len(offsets); first += a.lanes {
			copy(a.x[first*a.width+a.dim*a.lanes:], a.noises[first:first+a.lanes])
		}
	}
}

// weighInputs sets after to before times the likelihood weights of the rows just
// drawn, in rising order of index. Gaussians need their squared lengths.
func (a *across[T]) weighInputs(after, before, lengths []T, rows int) {
	if a.tiltSlope > 0 {
		a.kernels.Tilt(after, before, lengths, T(float64(rows)*a.tiltOffset), T(a.tiltSlope))
	}
	if a.alias == nil {
		return
	}
	for i := range after {
		ratio, at := 1.0, i&^(a.lanes-1)*rows+i&(a.lanes-1)
		for row := range rows {
			ratio *= a.ratios[at+row*a.lanes]
		}
		after[i] = before[i] * T(ratio)
	}
}
