package packed

// Shrink returns a copy of the network without the blocks that cannot affect a prediction, and
// without the rows of weights that they fed. A block goes if nothing reads it, or if it has no
// weights: its constant output then moves into the next layer's bias, unless that layer pads its
// input and the constant is not 0. A layer that loses everything keeps one empty block.
//
// The logits stay the same, but for the rounding of float32 sums. Weights that round to 0
// count as omitted only in a [Network.Rounded] network. An invalid network is copied as it is.
func (n *Network) Shrink() *Network {
	n = n.clone()
	if n.validate() != nil {
		return n
	}
	for changed := true; changed; {
		changed = false
		for i := range len(n.Layers) - 1 {
			l, next := &n.Layers[i], &n.Layers[i+1]
			folded := l.foldConstants(next)
			changed = l.dropUnread(next) || folded || changed
		}
	}
	return n
}

// foldConstants disconnects the blocks without weights from the next layer, where its bias can stand in for them.
func (l *Layer) foldConstants(next *Layer) (changed bool) {
	fed := make([]bool, l.Blocks)
	for i, w := range l.Weights {
		if w != 0 {
			fed[i%l.Blocks] = true
		}
	}
	channels, columns := l.channels(), next.columns()
	gain := make([]float64, columns)
	for row := range len(next.Weights) / columns {
		c := row % channels
		if fed[c%l.Blocks] {
			continue
		}
		value := l.constant(c)
		if value != 0 && next.Pad > 0 {
			continue
		}
		weights := next.Weights[row*columns:][:columns]
		for j, w := range weights {
			gain[j] += float64(value) * float64(w)
			changed = changed || w != 0
		}
		clear(weights)
	}
	for j, g := range gain {
		next.Bias[j] += float32(g)
	}
	return changed
}

// constant returns output c of the layer, given that its block has no weights.
func (l *Layer) constant(c int) float32 {
	units := l.Bias[c%l.Blocks:]
	winner := argmax(units, l.Units, l.Blocks)
	switch value := units[winner*l.Blocks]; {
	case l.Activation == ReLU:
		return max(value, 0)
	case l.Activation == Maxout || winner == c/l.Blocks:
		return value
	}
	return 0
}

// dropUnread removes the blocks that no weight of the next layer reads.
func (l *Layer) dropUnread(next *Layer) (changed bool) {
	read, count := make([]bool, l.Blocks), 0
	for i, w := range next.Weights {
		if k := i / next.columns() % l.Blocks; w != 0 && !read[k] {
			read[k] = true
			count++
		}
	}
	if count == 0 {
		changed = countNonZero(l.Weights) > 0
		clear(l.Weights)
		clear(l.Bias)
		read[0], count = true, 1
	}
	if count == l.Blocks {
		return changed
	}
	l.Weights, l.Bias = keepRuns(l.Weights, 1, read), keepRuns(l.Bias, 1, read)
	next.Weights = keepRuns(next.Weights, next.columns(), read)
	l.Blocks = count
	return true
}

// keepRuns cuts values into runs of the given length, which belong to the blocks in turn, and joins those of the kept blocks.
func keepRuns(values []float32, length int, keep []bool) (kept []float32) {
	for run := range len(values) / length {
		if keep[run%len(keep)] {
			kept = append(kept, values[run*length:][:length]...)
		}
	}
	return kept
}
