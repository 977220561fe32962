package datasets

import (
	"archive/tar"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/x/apcn/prep"
)

// CIFAR10 returns 50,000 training and 10,000 test photographs of shape (32, 32, 3).
// They are by Alex Krizhevsky, Vinod Nair and Geoffrey Hinton.
func CIFAR10(ctx context.Context, opts ...Option) (*Data, error) { return cifar.load(ctx, opts) }

var cifar = source{
	name:    "CIFAR-10",
	folders: []string{"cifar-10", "cifar10", "CIFAR10", "CIFAR-10"},
	mirrors: []string{"https://www.cs.toronto.edu/~kriz/"},
	files: []file{
		{"cifar-10-binary.tar.gz", 170052171, "c4a38c50a1bc5f3a1c5537f2155ab9d68f9f25eb1ed8d9ddda3db29a59bca1dd"},
	},
	read:    readCIFAR,
	content: 0x981c6f42,
}

var (
	cifarClasses = []string{"airplane", "automobile", "bird", "cat", "deer", "dog", "frog", "horse", "ship", "truck"}
	cifarBatches = []string{
		"data_batch_1.bin", "data_batch_2.bin", "data_batch_3.bin", "data_batch_4.bin", "data_batch_5.bin", "test_batch.bin",
	}
	errPickle = errors.New("this is the Python (pickle) edition, and the binary edition, cifar-10-binary.tar.gz, is needed")
)

const (
	cifarPlane  = 32 * 32
	cifarImage  = 3 * cifarPlane
	cifarRecord = 1 + cifarImage // a label, then the red, green and blue planes
	cifarBatch  = 10000          // the most records in a file
)

func readCIFAR(ctx context.Context, s *source, dir string) (*Data, error) {
	const folder = "cifar-10-batches-bin"
	first := cifarBatches[0]
	folders := s.find(dir, filepath.Join(folder, first), filepath.Join("cifar-10-binary", folder, first), first)
	archives := s.find(dir, "cifar-10-binary.tar.gz", "cifar-10-binary.tar", "cifar-10-binary.tgz")
	var r cifarReader
	var err error
	switch {
	case len(folders) > 0:
		err = r.folder(filepath.Dir(folders[0]))
	case len(archives) > 0:
		err = readFile(archives[0], func(file io.Reader, size int64) error { return r.archive(ctx, file, size) })
	default:
		missing := &missingError{files: s.files}
		if found := s.find(dir, "cifar-10-batches-py", "cifar-10-python.tar.gz", "cifar-10-python.tar", "data_batch_1"); found != nil {
			missing.note = inFile(found[0], errPickle).Error()
		}
		err = missing
	}
	if err != nil {
		return nil, err
	}
	return r.data()
}

// cifarReader gathers the six batches, in any order.
type cifarReader struct {
	pixels   []uint8 // (6, cifarBatch, 32, 32, 3)
	labels   [6][]int
	allocate sync.Once
}

func (c *cifarReader) folder(dir string) error {
	return each(len(cifarBatches), func(i int) error {
		return readFile(filepath.Join(dir, cifarBatches[i]), func(r io.Reader, size int64) error { return c.batch(i, r, size) })
	})
}

// archive reads the batches straight from a tar file, gzipped or not. Nothing is extracted.
func (c *cifarReader) archive(ctx context.Context, file io.Reader, size int64) error {
	r, _, err := gunzipped(file, size)
	if err != nil {
		return err
	}
	const magicAt, magic = 257, "ustar"
	head, err := r.Peek(magicAt + len(magic))
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if !strings.HasSuffix(string(head), magic) {
		return notA("a tar archive", head)
	}
	for archive := tar.NewReader(r); ; {
		if err := ctx.Err(); err != nil {
			return err
		}
		entry, err := archive.Next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		name := path.Base(entry.Name)
		if slices.Contains(cifarBatches, name+".bin") {
			return errPickle
		}
		if i := slices.Index(cifarBatches, name); i >= 0 {
			if err := c.batch(i, archive, entry.Size); err != nil {
				return inFile(name, err)
			}
		}
	}
	// Reading to the end makes gzip verify its checksum.
	if _, err := io.Copy(io.Discard, r); err != nil {
		return err
	}
	for i, labels := range c.labels {
		if labels == nil {
			return fmt.Errorf("the archive has no %s", cifarBatches[i])
		}
	}
	return nil
}

// batch reads batch i from a file of the given size.
func (c *cifarReader) batch(i int, r io.Reader, size int64) (err error) {
	c.allocate.Do(func() { c.pixels = make([]uint8, len(cifarBatches)*cifarBatch*cifarImage) })
	c.labels[i], err = parseCIFAR(c.pixels[i*cifarBatch*cifarImage:], r, size)
	return err
}

// parseCIFAR writes the images of a batch file to dst, channels last, and returns their labels.
func parseCIFAR(dst []uint8, r io.Reader, size int64) ([]int, error) {
	if size > cifarBatch*cifarRecord {
		return nil, fmt.Errorf("not a binary CIFAR-10 batch: it has %d bytes, want %d", size, cifarBatch*cifarRecord)
	}
	if size <= 0 || size%cifarRecord != 0 {
		return nil, fmt.Errorf("%w, or not a binary CIFAR-10 batch: it has %d bytes, want %d",
			errCutShort, size, cifarBatch*cifarRecord)
	}
	labels := make([]int, size/cifarRecord)
	chunk := make([]byte, 32*cifarRecord)
	for first := 0; first < len(labels); first += 32 {
		n := min(32, len(labels)-first)
		if _, err := io.ReadFull(r, chunk[:n*cifarRecord]); err != nil {
			return nil, err
		}
		for j := range n {
			i, record := first+j, (*[cifarRecord]byte)(chunk[j*cifarRecord:])
			if labels[i] = int(record[0]); labels[i] >= len(cifarClasses) {
				return nil, fmt.Errorf("label %d is %d, want 0 to %d", i, labels[i], len(cifarClasses)-1)
			}
			out := (*[cifarImage]byte)(dst[i*cifarImage:])
			for p := range cifarPlane {
				out[3*p], out[3*p+1], out[3*p+2] = record[1+p], record[1+cifarPlane+p], record[1+2*cifarPlane+p]
			}
		}
	}
	return labels, nil
}

func (c *cifarReader) data() (*Data, error) {
	// Close the gaps that short batches leave. Full ones are in place already.
	var labels []int
	for i, batch := range c.labels {
		if len(labels) != i*cifarBatch {
			copy(c.pixels[len(labels)*cifarImage:], c.pixels[i*cifarBatch*cifarImage:][:len(batch)*cifarImage])
		}
		labels = append(labels, batch...)
	}
	spec := prep.Spec{Shape: prep.Shape{Height: 32, Width: 32, Channels: 3}}
	all, err := New(spec, c.pixels[:len(labels)*cifarImage], labels, cifarClasses)
	if err != nil {
		return nil, err
	}
	train := len(labels) - len(c.labels[len(c.labels)-1])
	return &Data{Train: all.Head(train), Test: all.view(all.rows[train:])}, nil
}
