package datasets

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	npyMagic = "\x93NUMPY"
	// The limits of a header, of an array's data and of one string in it, in bytes.
	maxNPYHeader = 1 << 16
	maxNPY       = min(1<<40, math.MaxInt)
	maxNPYString = 1 << 12
	// npyChunk is how many bytes are read at a time.
	npyChunk = 1 << 16
)

// ndarray is an array in NumPy's .npy format. Its data stays in the file, and is read as a stream.
type ndarray struct {
	name string // without the ending
	path string // for errors
	open func() (io.ReadCloser, error)

	// unusable says why the values cannot be read. That is an error only if they are needed.
	unusable error
	kind     byte // b, i, u, f, S or U
	width    int  // of a value, in bytes
	order    binary.ByteOrder
	fortran  bool
	dims     []int
	count    int   // of values
	offset   int64 // of the first
}

var (
	npyType    = regexp.MustCompile(`['"]descr['"]\s*:\s*(?:['"]([<>|=]?)([a-zA-Z])(\d{0,9})[^'"]*['"]|\[)`)
	npyFortran = regexp.MustCompile(`['"]fortran_order['"]\s*:\s*(True|False)`)
	npyShape   = regexp.MustCompile(`['"]shape['"]\s*:\s*\(([\d\s,L]*)\)`)
	npyWidths  = map[byte][]int{'b': {1}, 'i': {1, 2, 4, 8}, 'u': {1, 2, 4, 8}, 'f': {2, 4, 8}}
)

// readHeader describes the array, whose file has at most size bytes.
func (a *ndarray) readHeader(size int64) error {
	r, err := a.open()
	if err != nil {
		return err
	}
	defer func() { _ = r.Close() }()
	var head [12]byte
	n, err := io.ReadFull(r, head[:])
	if !bytes.HasPrefix(head[:], []byte(npyMagic)) && (n > 0 || errors.Is(err, io.EOF)) {
		return notA("a NumPy .npy or .npz file, nor a folder", head[:n])
	}
	if err != nil {
		return err
	}
	length, start := int64(binary.LittleEndian.Uint32(head[8:])), 12
	switch version := head[6]; {
	case version == 1:
		length, start = int64(binary.LittleEndian.Uint16(head[8:])), 10
	case version != 2 && version != 3:
		return fmt.Errorf("the NumPy format is of version %d, want 1 to 3", version)
	}
	if length > maxNPYHeader {
		return fmt.Errorf("the NumPy header claims %d bytes, more than the limit of %d", length, maxNPYHeader)
	}
	header := make([]byte, length)
	if _, err := io.ReadFull(io.MultiReader(bytes.NewReader(head[start:]), r), header); err != nil {
		return err
	}
	a.offset = int64(start) + length
	if err := a.parseHeader(string(header)); err != nil {
		return err
	}
	if claim := int64(a.count) * int64(a.width); a.unusable == nil && claim > size-a.offset {
		return fmt.Errorf("%w: its header claims %d bytes of shape %s", errCutShort, claim, tuple(a.dims))
	}
	return nil
}

// parseHeader reads a Python dictionary such as {'descr': '<f4', 'fortran_order': False, 'shape': (3, 4), }.
func (a *ndarray) parseHeader(header string) error {
	dtype, fortran, shape := npyType.FindStringSubmatch(header), npyFortran.FindStringSubmatch(header), npyShape.FindStringSubmatch(header)
	if dtype == nil || fortran == nil || shape == nil {
		return fmt.Errorf("the NumPy header is damaged: %.80q", header)
	}
	a.fortran, a.order = fortran[1] == "True", binary.LittleEndian
	if dtype[1] == ">" {
		a.order = binary.BigEndian
	}
	a.width, _ = strconv.Atoi(dtype[3]) // 0 if there is none
	if dtype[2] != "" {
		a.kind = dtype[2][0]
	}
	if a.kind == 'U' {
		a.width = 4 * min(a.width, maxNPYString)
	}
	switch {
	case a.kind == 'O':
		a.unusable = errors.New("the array holds pickled Python objects, which are not read because a pickle can run code: " +
			"save numbers or strings of one shape and type, or images of mixed sizes as files in a folder")
	case a.isText() && a.width > 0 && a.width <= maxNPYString, slices.Contains(npyWidths[a.kind], a.width):
	default:
		a.unusable = fmt.Errorf("the array's type is not one of booleans, integers, floats of up to 64 bits or strings of up to %d bytes: %s", maxNPYString, dtype[0])
	}

	a.count = 1
	room := maxNPY / max(1, a.width)
	for _, field := range strings.FieldsFunc(shape[1], func(r rune) bool { return r < '0' || r > '9' }) {
		dim, err := strconv.Atoi(field)
		if err != nil || dim > room {
			return fmt.Errorf("the NumPy header claims the shape (%.80s), more than the limit of %d bytes", shape[1], maxNPY)
		}
		a.dims, a.count, room = append(a.dims, dim), a.count*dim, room/max(1, dim)
	}
	return nil
}

func (a *ndarray) isText() bool { return a.kind == 'S' || a.kind == 'U' }

// stream passes the bytes of all values to use, in the file's order and some at a time, with the number of the first.
func (a *ndarray) stream(ctx context.Context, use func(first int, raw []byte) error) error {
	if a.unusable != nil {
		return a.unusable
	}
	r, err := a.open()
	if err != nil {
		return err
	}
	defer func() { _ = r.Close() }()
	if _, err := io.CopyN(io.Discard, r, a.offset); err != nil {
		return err
	}
	step := min(a.count, npyChunk/a.width)
	buffer := make([]byte, step*a.width)
	for first := 0; first < a.count; first += step {
		if err := ctx.Err(); err != nil {
			return err
		}
		raw := buffer[:min(step, a.count-first)*a.width]
		if _, err := io.ReadFull(r, raw); err != nil {
			return err
		}
		if err := use(first, raw); err != nil {
			return err
		}
	}
	// Reading to the end also makes zip verify its checksum.
	if _, err := io.CopyN(io.Discard, r, 1); err == nil {
		return fmt.Errorf("the file holds more data than its header's shape %s: save one array in a file", tuple(a.dims))
	} else if !errors.Is(err, io.EOF) {
		return err
	}
	return nil
}

// numbers is stream for the values of a numeric array. One that is not finite is an error.
func (a *ndarray) numbers(ctx context.Context, use func(first int, values []float64) error) error {
	var values []float64
	return a.stream(ctx, func(first int, raw []byte) error {
		values = slices.Grow(values[:0], len(raw)/a.width)[:len(raw)/a.width]
		for i := range values {
			v := a.number(raw[i*a.width:])
			if values[i] = v; math.IsNaN(v) || math.IsInf(v, 0) {
				return fmt.Errorf("the value at index %s is %v", tuple(a.index(first+i)), v)
			}
		}
		return use(first, values)
	})
}

// number decodes the value that raw begins with.
func (a *ndarray) number(raw []byte) float64 {
	bits := uint64(raw[0])
	switch a.width {
	case 2:
		bits = uint64(a.order.Uint16(raw))
	case 4:
		bits = uint64(a.order.Uint32(raw))
	case 8:
		bits = a.order.Uint64(raw)
	}
	switch spare := 64 - 8*a.width; {
	case a.kind == 'i':
		return float64(int64(bits<<spare) >> spare)
	case a.kind != 'f':
		return float64(bits)
	case a.width == 2:
		return float16(bits)
	case a.width == 4:
		return float64(math.Float32frombits(uint32(bits)))
	}
	return math.Float64frombits(bits)
}

// float16 decodes a 16-bit float.
func float16(bits uint64) float64 {
	sign, exponent, fraction := 1-2*float64(bits>>15), int(bits>>10&31), float64(bits&1023)
	switch {
	case exponent == 0:
		return sign * math.Ldexp(fraction, -24)
	case exponent < 31:
		return sign * math.Ldexp(1024+fraction, exponent-25)
	case fraction == 0:
		return math.Inf(int(sign))
	}
	return math.NaN()
}

// strings returns the values of a text array.
func (a *ndarray) strings(ctx context.Context) (all []string, err error) {
	err = a.stream(ctx, func(_ int, raw []byte) error {
		for text := range slices.Chunk(raw, a.width) {
			if a.kind == 'U' {
				var runes []rune
				for r := range slices.Chunk(text, 4) {
					runes = append(runes, rune(a.order.Uint32(r)))
				}
				text = []byte(string(runes))
			}
			all = append(all, string(bytes.TrimRight(text, "\x00")))
		}
		return nil
	})
	return all, err
}

// strides returns how many values apart in the file the neighbours along each axis are.
func (a *ndarray) strides() []int {
	strides, step := make([]int, len(a.dims)), 1
	for i := range a.dims {
		axis := len(a.dims) - 1 - i
		if a.fortran {
			axis = i
		}
		strides[axis], step = step, step*a.dims[axis]
	}
	return strides
}

// index returns the index, as NumPy has it, of the nth value in the file.
func (a *ndarray) index(n int) []int {
	index := a.strides()
	for axis, stride := range index {
		index[axis] = n / stride % a.dims[axis]
	}
	return index
}

// tuple writes numbers as Python does.
func tuple(numbers []int) string {
	return "(" + strings.ReplaceAll(strings.Trim(fmt.Sprint(numbers), "[]"), " ", ", ") + ")"
}
