package kernel

// Line is the number of float32 values in a cache line.
const Line = 16

// Alloc returns n zeros that start on a cache line or, when they are many, on a huge page.
func Alloc(n int) []float32 {
	const hugePage = 2 << 20 / 4
	align, size := Line, n
	if n >= hugePage/2 {
		align, size = hugePage, RoundUp(n, hugePage)
	}
	block := make([]float32, size+align)
	block = block[(-address(block))/4%uintptr(align):][:size]
	if align == hugePage {
		useHugePages(block)
	}
	return block[:n:n]
}

// RoundUp returns the least multiple of unit that is at least n.
func RoundUp(n, unit int) int { return (n + unit - 1) / unit * unit }
