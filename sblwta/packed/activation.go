package packed

import "github.com/x/apcn/internal/kernel"

var noSlope = []float32{0}

// activate applies an activation other than LWTAMaps in place. Each of the rows of z is
// (units, width), and Maxout leaves its result in the first unit.
func activate(a Activation, z kernel.View, rows, units, width int, s *scratch) {
	switch {
	case a == ReLU:
		kernel.Leaky.Map(rows, width, noSlope, z, z)
	case a == Maxout:
		for u := 1; u < units; u++ {
			kernel.Max.Map(rows, width, nil, z, z.From(0, u*width), z)
		}
	case a == LWTA && units == 2:
		second := z.From(0, width)
		kernel.Win.Map(rows, width, nil, z, second, z, second)
	case a == LWTA && units > 2:
		spare := s.get(spareBuffer, 3*rows*width)
		matrix := func(i int) kernel.View { return kernel.View{Data: spare[i*rows*width:], Stride: width} }
		best, wins, taken := matrix(0), matrix(1), matrix(2)
		kernel.Max.Map(rows, width, nil, z, z.From(0, width), best)
		for u := 2; u < units; u++ {
			kernel.Max.Map(rows, width, nil, best, z.From(0, u*width), best)
		}
		kernel.Equal.Map(rows, width, nil, z, best, taken)
		kernel.Mul.Map(rows, width, nil, z, taken, z)
		for u := 1; u < units; u++ {
			rival := z.From(0, u*width)
			kernel.Equal.Map(rows, width, nil, rival, best, wins)
			kernel.Less.Map(rows, width, nil, taken, wins, wins)
			kernel.Mul.Map(rows, width, nil, rival, wins, rival)
			if u < units-1 {
				kernel.Add.Map(rows, width, nil, taken, wins, taken)
			}
		}
	}
}

// mapSums returns the sum of each feature map of z, which holds maps of the shape s one after another.
func mapSums(z []float32, s shape, scratch *scratch) []float32 {
	sums := scratch.get(spareBuffer, s.c)
	kernel.SumRows(sums, kernel.View{Data: z, Stride: s.area()}, s.area())
	return sums
}

// clearLosingMaps applies LWTAMaps in place.
func clearLosingMaps(z []float32, s shape, blocks int, scratch *scratch) {
	sums, units := mapSums(z, s, scratch), s.c/blocks
	for k := range blocks {
		winner := argmax(sums[k:], units, blocks)
		for u := range units {
			if u != winner {
				clear(z[(u*blocks+k)*s.area():][:s.area()])
			}
		}
	}
}
