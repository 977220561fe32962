package sblwta

import (
	"cmp"
	"slices"

	"github.com/x/apcn/internal/kernel"
	"github.com/x/apcn/internal/kernel/formula"
	"github.com/x/apcn/sblwta/packed"
)

// A file's coder learns how dense each row and each column of a layer is, and looks at a weight's neighbours.
// The prior of [Gridded] weights follows it, so that weights gather where they are cheap, and whole blocks empty.

// step returns the distance between the grid points of a layer of Gridded weights, as the file stores it.
func (p posterior) step() float32 {
	return packed.Precision{Bits: 4}.Round(formula.Exp(p.logStep[0]))
}

// sizes returns the number of steps between each weight's grid point and zero.
func (p posterior) sizes() []float32 {
	sizes := make([]float32, len(p.mean))
	kernel.Steps.Map(1, len(sizes), []float32{p.step()}, kernel.Flat(p.mean), kernel.Flat(sizes))
	return sizes
}

// reprice sets the cost of each weight from the chance that one in its place is kept.
// The rows of the weights belong to the positions of a field of the given height and width.
func (p posterior) reprice(height, width int) {
	const trust = 4 // the neighbours that the densities of the row and the column count for
	kept, columns := p.sizes(), len(p.bias)
	rows := len(kept) / columns
	byRow, byColumn, total := slices.Repeat([]float32{1}, rows), slices.Repeat([]float32{1}, columns), float32(1)
	for i, size := range kept {
		if size > 0 {
			kept[i] = 1
			byRow[i/columns]++
			byColumn[i%columns]++
			total++
		}
	}
	channels := rows / (height * width)
	for row := range rows {
		chances, votes := p.cost[row*columns:][:columns], float32(trust)
		for j, count := range byColumn {
			chances[j] = trust * min(0.5, byRow[row]*count/total)
		}
		for _, d := range [...][2]int{{0, 1}, {0, -1}, {1, 0}, {-1, 0}} {
			if y, x := row/channels/width+d[0], row/channels%width+d[1]; y >= 0 && y < height && x >= 0 && x < width {
				neighbour := kept[((y*width+x)*channels+row%channels)*columns:]
				kernel.Add.Map(1, columns, nil, kernel.Flat(chances), kernel.Flat(neighbour), kernel.Flat(chances))
				votes++
			}
		}
		kernel.KeepingCost.Map(1, columns, []float32{1 / votes}, kernel.Flat(chances), kernel.Flat(chances))
	}
}

// junction is two consecutive layers of Gridded weights.
type junction struct{ from, to posterior }

// rows visits each row of some values that have the shape of the later layer's weights, with the block that feeds it.
func (j junction) rows(values []float32, visit func(block int, row []float32)) {
	columns := len(j.to.bias)
	for i := range len(values) / columns {
		visit(i%j.from.Blocks, values[i*columns:][:columns])
	}
}

// uses returns how much the later layer reads each block: the steps of all the weights from it.
func (j junction) uses() []float32 {
	uses := make([]float32, j.from.Blocks)
	j.rows(j.to.sizes(), func(block int, row []float32) {
		for _, size := range row {
			uses[block] += size * j.from.open[block]
		}
	})
	return uses
}

// tax fades the weights from the least used blocks beyond the earlier layer's limit, and makes them dear.
// If it is too late for that, they count as unused.
func (j junction) tax(uses []float32, late bool) {
	const fade, surcharge = 0.8, 60
	if j.from.limit == 0 || j.from.limit >= len(uses) {
		return
	}
	order := everything(len(uses)).kept
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(uses[b], uses[a]) })
	excess := make([]bool, len(uses))
	for _, block := range order[j.from.limit:] {
		if excess[block] = true; late {
			uses[block] = 0
		}
	}
	change := func(values []float32, scale, shift float32) {
		j.rows(values, func(block int, row []float32) {
			if excess[block] {
				kernel.Affine.Map(1, len(row), []float32{scale, shift}, kernel.Flat(row), kernel.Flat(row))
			}
		})
	}
	change(j.to.mean, fade, 0)
	change(j.to.cost, 1, surcharge)
}

// closeUnused closes the blocks that nothing reads, and reports whether it did. Leaving blocks out
// of the graph has a cost of its own, so it waits until enough can go, or until they meet the limit.
func (j junction) closeUnused(uses []float32) bool {
	var used, open float64
	for block, use := range uses {
		used, open = used+float64(min(use, 1)), open+float64(j.from.open[block])
	}
	limit := float64(j.from.limit)
	worthwhile := used <= 0.8*open && (j.from.Kernel > 0 || used <= 0.6*float64(len(uses)))
	if used == 0 || !worthwhile && (used > limit || open <= limit) {
		return false
	}
	for block, use := range uses {
		j.from.open[block] = min(use, 1)
	}
	j.clearClosed()
	return true
}

// clearClosed zeroes the weights into and out of the closed blocks. They are not in the graph, but Adam's momentum moves them for a while.
func (j junction) clearClosed() {
	if !slices.Contains(j.from.open, 0) {
		return
	}
	for _, values := range [][]float32{j.from.mean, j.from.bias} {
		blocks := kernel.View{Data: values, Stride: j.from.Blocks}
		kernel.Mul.Map(len(values)/j.from.Blocks, j.from.Blocks, nil, blocks, kernel.Flat(j.from.open), blocks)
	}
	j.rows(j.to.mean, func(block int, row []float32) {
		if j.from.open[block] == 0 {
			clear(row)
		}
	})
}
