package packed

import "slices"

// model predicts the decisions that make up a matrix, and carries what it learns from layer to layer.
type model struct {
	row, block, unit, sign, exponent, significand mixer
}

// The starting weights are in the order of the features that each decision lists.
func newModel() *model {
	return &model{
		row:         newMixer(90, 10, 50),
		block:       newMixer(95, 60, 20, 40, 30, -30, 120, 90, 0, 60, 10, 0, 20, 50),
		unit:        newMixer(90, 100, 50),
		sign:        newMixer(0, -50, 20, 80, 10, 160, 160, 60, 120, 30, 10, 20, 60),
		exponent:    newMixer(100, 30, -30, 25, 0, 15, 70, 50, 70, 30, 0, 20),
		significand: newMixer(90, 20, -20, 5, 0, 5, 10, 15, 30, 10, 0, 0),
	}
}

// The rows, coded earlier, that resemble a row.
const (
	left = iota
	up
	upLeft
	upRight
	farLeft
	farUp
	lastChannel
	lastUnit // the channel of the unit before, in the block that feeds this row
	neighbours
)

// matrix is the coding of one layer's weights, or of its biases as a single row.
//
// The size of a weight is 1 + (log₂|w| − pivot)/2, kept from 1/4 to 4, and 0 if it is omitted.
type matrix struct {
	*coder
	*model
	values        []float32
	precision     Precision
	field         shape // how the rows lie
	feeders       int   // the blocks behind field.c
	blocks, units int
	pivot         int // the median exponent

	rows    []rowState
	sizes   []int16 // (rows+1, columns), with the weights' signs; the last row stands in for a missing one
	peaks   []int16 // (rows+1, blocks), the largest size in each block
	density counter
	byBlock []blockState
	byUnit  []unitState
	// What is known of one channel at the positions so far, if there is more than one position.
	channelRows   []counter // (channels)
	channelBlocks []surplus // (channels, blocks)
	channelSigns  []mean    // (channels, columns)

	rowCounts         [3][3]counter
	unitCounts        [4][2]counter
	exponentCounts    [2 * exponentReach]ordinal
	significandCounts [2 * exponentReach][1 << modelledBits]ordinal

	// The row in hand.
	near               [neighbours]int
	channel            int
	rowSigns, rowSizes mean
}

type rowState struct {
	used    bool
	surplus int16 // how much denser it is than its blocks' columns
}

type blockState struct {
	kept   counter
	recent int32 // the density of the last rows
}

type unitState struct {
	kept         surplus
	signs, sizes mean
}

// code writes or reads the matrix, and reports whether the data lasted. A reader's values start as zeros.
func (m *matrix) code() bool {
	rows, columns, channels := m.field.size(), m.blocks*m.units, m.field.c
	if m.field.area() == 1 {
		channels = 1
	}
	m.rows, m.sizes, m.peaks = make([]rowState, rows+1), make([]int16, (rows+1)*columns), make([]int16, (rows+1)*m.blocks)
	m.byBlock, m.byUnit = make([]blockState, m.blocks), make([]unitState, columns)
	m.channelRows, m.channelBlocks, m.channelSigns = make([]counter, channels), make([]surplus, channels*m.blocks), make([]mean, channels*columns)
	for _, mixer := range []*mixer{&m.row, &m.block, &m.unit, &m.sign, &m.exponent, &m.significand} {
		mixer.relearn()
	}
	m.codePivot()
	for i := 0; i < rows && !m.overrun(); i++ {
		m.near, m.channel = m.neighboursOf(i), i%channels
		m.codeRow(i)
	}
	return !m.overrun()
}

func (m *matrix) codePivot() {
	least, most := m.precision.exponents()
	median := least
	if !m.reading {
		median = max(least, m.precision.medianExponent(m.values))
	}
	if m.precision.uniform() {
		m.pivot = m.unary(median, most)
	} else {
		m.pivot = min(max(m.signed(median, usualExponent, 1), least), most)
	}
}

func (m *matrix) neighboursOf(i int) (near [neighbours]int) {
	f := m.field
	y, x, c := i/(f.w*f.c), i/f.c%f.w, i%f.c
	for n, d := range [neighbours]struct{ y, x, c int }{
		left: {x: 1}, up: {y: 1}, upLeft: {y: 1, x: 1}, upRight: {y: 1, x: -1},
		farLeft: {x: 2}, farUp: {y: 2}, lastChannel: {c: 1}, lastUnit: {c: m.feeders},
	} {
		near[n] = f.size()
		if y >= d.y && x >= d.x && x-d.x < f.w && c >= d.c {
			near[n] = i - (d.y*f.w+d.x)*f.c - d.c
		}
	}
	return near
}

// use is 2 if a neighbouring row has weights, 0 if it has none, and 1 if there is no such row.
func (m *matrix) use(neighbour int) int {
	i := m.near[neighbour]
	return 2*count(m.rows[i].used) + count(i == m.field.size())
}

// codeRow codes whether row i has any weights, then whether each block has, then those weights.
func (m *matrix) codeRow(i int) {
	columns := m.blocks * m.units
	values := m.values[i*columns:][:columns]
	around, channel := &m.rowCounts[m.use(left)][m.use(up)], &m.channelRows[m.channel]
	used := m.row.code(m.coder, !m.reading && slices.ContainsFunc(values, func(w float32) bool { return w != 0 }),
		[]int32{around.logit(), channel.logit() - around.logit()/2, int32(m.use(lastUnit)-1) * unit})
	around.add(used)
	channel.add(used)
	if !used {
		return
	}

	var peaks [neighbours][]int16
	var present [neighbours]int32
	for n, j := range m.near {
		peaks[n], present[n] = m.peaks[j*m.blocks:][:m.blocks], int32(count(m.rows[j].used))
	}
	crowding := int32(m.rows[m.near[left]].surplus+m.rows[m.near[up]].surplus)/2 + int32(m.rows[m.near[lastUnit]].surplus)
	prior := int64(chance(m.density.logit()))
	var kept, omitted surplus
	m.rowSigns, m.rowSizes = mean{}, mean{}
	for k := range m.blocks {
		const priorRows = 6
		b, channel := &m.byBlock[k], &m.channelBlocks[m.channel*m.blocks+k]
		column := log2(int64(b.kept[1])*one+priorRows*prior) - log2(int64(b.kept[0])*one+priorRows*(one-prior))
		p := chance(column)
		features := [6 + neighbours]int32{column, kept.log() - omitted.log(), crowding, channel.log(), b.recent >> 6, unit}
		for n := range peaks {
			features[6+n] = int32(peaks[n][k]) - present[n]*p>>8
		}
		keep := m.block.code(m.coder, !m.reading && m.hasWeights(values[k:]), features[:])
		kept.add(keep, p)
		omitted.add(!keep, one-p)
		channel.add(keep, p)
		m.density.add(keep)
		b.kept.add(keep)
		b.recent += (int32(count(keep))*one - p - b.recent) >> 4
		if keep {
			m.codeBlock(i, k)
		}
	}
	m.rows[i] = rowState{true, int16(kept.log() - omitted.log())}
}

// hasWeights reports whether any unit has a weight in the block that values starts with.
func (m *matrix) hasWeights(values []float32) bool {
	for u := range m.units {
		if values[u*m.blocks] != 0 {
			return true
		}
	}
	return false
}

// rivals sums up the units of a block that have been coded.
type rivals struct {
	sizes     int32 // their sum, with signs
	peak      int32
	magnitude int32 // of the last code that was not 0
}

// codeBlock codes the weights from row i to block k, of which at least one is not 0.
func (m *matrix) codeBlock(i, k int) {
	columns := m.blocks * m.units
	var r rivals
	for u := range m.units {
		column := u*m.blocks + k
		var near [neighbours]int32
		for n, j := range m.near {
			near[n] = int32(m.sizes[j*columns+column])
		}
		at := i*columns + column
		code, _ := m.precision.encode(m.values[at])
		if u < m.units-1 || r.peak > 0 {
			counts, state := &m.unitCounts[min(u, len(m.unitCounts)-1)][count(r.peak > 0)], &m.byUnit[column]
			logit := counts.logit()
			keep := m.unit.code(m.coder, code != 0, []int32{logit, state.kept.log(), abs(near[left]) + abs(near[up]), excess(r.peak), unit})
			counts.add(keep)
			state.kept.add(keep, chance(logit))
			if !keep {
				continue
			}
		}
		code, size := m.codeWeight(code, column, &near, r)
		m.values[at], m.sizes[at] = m.precision.decode(code), int16(size)
		r = rivals{min(max(r.sizes+size, -8*unit), 8*unit), max(r.peak, abs(size)), abs(code)}
	}
	m.peaks[i*m.blocks+k] = int16(r.peak)
}

// codeWeight codes a weight that is not 0, and returns its code and its signed size.
func (m *matrix) codeWeight(code int32, column int, near *[neighbours]int32, r rivals) (_, size int32) {
	state, channel := &m.byUnit[column], &m.channelSigns[m.channel*len(m.byUnit)+column]
	features := [5 + neighbours]int32{unit, r.sizes, state.signs.value(), channel.value() - state.signs.value(), m.rowSigns.value()}
	copy(features[5:], near[:])
	sign := int32(2*count(m.sign.code(m.coder, code > 0, features[:])) - 1)

	magnitude := m.codeMagnitude(abs(code), r.magnitude, []int32{
		0, 0, // for the counts
		unit, sign * m.sign.logit, sign * r.sizes, excess(r.peak), state.sizes.value(), m.rowSizes.value(),
		excess(near[left]) + excess(near[up]), excess(near[upLeft]) + excess(near[upRight]),
		excess(near[lastChannel]), excess(near[lastUnit]),
	})
	size = min(max(unit+(m.precision.log(magnitude)-int32(m.pivot)*unit)/2, unit/4), 4*unit)
	state.signs.add(sign * size)
	channel.add(sign * size)
	m.rowSigns.add(sign * size)
	state.sizes.add(excess(size))
	m.rowSizes.add(excess(size))
	return sign * magnitude, sign * size
}

// excess is how much larger a weight is than a usual one, and 0 if it is omitted.
func excess(size int32) int32 {
	if size == 0 {
		return 0
	}
	return abs(size) - unit*9/8
}
