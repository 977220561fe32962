package datasets

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
)

// maxIDX is the most data that an IDX file may hold: 22 times MNIST's training images.
const maxIDX = 1 << 30

// array is the content of an IDX file of bytes.
type array struct {
	dims []int
	data []uint8
}

// parseIDX reads an IDX file of the given size, gzipped or not.
func parseIDX(file io.Reader, size int64) (array, error) {
	r, size, err := gunzipped(file, size)
	if err != nil {
		return array{}, err
	}
	head, err := r.Peek(32)
	if err != nil && !errors.Is(err, io.EOF) {
		return array{}, err
	}
	if len(head) < 4 || head[0] != 0 || head[1] != 0 || head[2] < 8 || head[3] == 0 {
		return array{}, notA("IDX data", head)
	}
	if head[2] != 8 {
		return array{}, fmt.Errorf("the IDX values are of type %#x, want unsigned bytes (0x8)", head[2])
	}
	header := make([]byte, 4+4*int(head[3]))
	if _, err := io.ReadFull(r, header); err != nil {
		return array{}, err
	}
	var a array
	count := uint64(1)
	for field := header[4:]; len(field) > 0; field = field[4:] {
		dim := binary.BigEndian.Uint32(field)
		if count *= uint64(dim); count > maxIDX || dim > maxIDX {
			return array{}, fmt.Errorf("the IDX header claims more than the limit of %d bytes", maxIDX)
		}
		a.dims = append(a.dims, int(dim))
	}
	if int64(count) > size-int64(len(header)) {
		return array{}, fmt.Errorf("%w: its header claims %d bytes of shape %v", errCutShort, count, a.dims)
	}
	a.data = make([]uint8, count)
	if _, err := io.ReadFull(r, a.data); err != nil {
		return array{}, err
	}
	// Reading to the end also makes gzip verify its checksum.
	if _, err := r.ReadByte(); err == nil {
		return array{}, fmt.Errorf("the file holds more data than its header's shape %v", a.dims)
	} else if !errors.Is(err, io.EOF) {
		return array{}, err
	}
	return a, nil
}
