package datasets

import (
	"cmp"
	"context"
	"fmt"
	"hash/crc32"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/x/apcn/prep"
)

// MNIST returns 60,000 training and 10,000 test digits of shape (28, 28, 1).
// They are by Yann LeCun and Corinna Cortes, from NIST data, under CC BY-SA 3.0.
func MNIST(ctx context.Context, opts ...Option) (*Data, error) { return mnist.load(ctx, opts) }

// FashionMNIST returns 60,000 training and 10,000 test pictures of clothes, of shape (28, 28, 1).
// They are by Xiao, Rasul and Vollgraf, © 2017 Zalando SE, under the MIT licence.
func FashionMNIST(ctx context.Context, opts ...Option) (*Data, error) { return fashion.load(ctx, opts) }

var mnist = source{
	name:    "MNIST",
	folders: []string{"mnist", "MNIST"},
	mirrors: []string{
		"https://storage.googleapis.com/cvdf-datasets/mnist/",
		"https://ossci-datasets.s3.amazonaws.com/mnist/",
	},
	files: []file{
		{"train-images-idx3-ubyte.gz", 9912422, "440fcabf73cc546fa21475e81ea370265605f56be210a4024d2ca8f203523609"},
		{"train-labels-idx1-ubyte.gz", 28881, "3552534a0a558bbed6aed32b30c495cca23d567ec52cac8be1a0730e8010255c"},
		{"t10k-images-idx3-ubyte.gz", 1648877, "8d422c7b0a1c1c79245a5bcf07fe86e33eeafee792b84584aec276f5a2dbc4e6"},
		{"t10k-labels-idx1-ubyte.gz", 4542, "f7ae60f92e00ec6debd23a6088c31dbd2371eca3ffa0defaefb259924204aec6"},
	},
	read:    digits.read,
	content: 0x1939f699,
}

var fashion = source{
	name:    "Fashion-MNIST",
	folders: []string{"fashion-mnist", "FashionMNIST", "fashion_mnist", "Fashion-MNIST", "fashion"},
	mirrors: []string{
		"https://raw.githubusercontent.com/zalandoresearch/fashion-mnist/master/data/fashion/",
		"https://storage.googleapis.com/tensorflow/tf-keras-datasets/",
	},
	files: []file{
		{"train-images-idx3-ubyte.gz", 26421880, "3aede38d61863908ad78613f6a32ed271626dd12800ba2636569512369268a84"},
		{"train-labels-idx1-ubyte.gz", 29515, "a04f17134ac03560a47e3764e11b92fc97de4d1bfaf8ba1a3aa29af54cc90845"},
		{"t10k-images-idx3-ubyte.gz", 4422102, "346e55b948d973a97e58d2351dde16a484bd415d4595297633bb08f03db6a073"},
		{"t10k-labels-idx1-ubyte.gz", 5148, "67da17c76eaffca5446c3361aaab5c3cd6d1c2608764d35dfb1850b086bf8dd5"},
	},
	read:    clothes.read,
	content: 0xc7a95b27,
}

// idxOwners maps the CRC-32 of the data in each published IDX file to its set. The two sets'
// files have the same names and shapes, so only their content tells them apart.
var idxOwners = map[uint32]string{
	0xf3639b56: "MNIST", 0xba07e8ef: "MNIST", 0xe4ca5f57: "MNIST", 0xee8604d9: "MNIST",
	0xae65dccd: "Fashion-MNIST", 0x2ed6e46a: "Fashion-MNIST", 0x12728439: "Fashion-MNIST", 0x242bc73f: "Fashion-MNIST",
}

// idxSet is a data set in MNIST's format.
type idxSet struct {
	kind    prep.Kind
	classes []string
}

var (
	digits  = idxSet{prep.Ink, numbered(10)}
	clothes = idxSet{prep.Object, []string{
		"T-shirt/top", "Trouser", "Pullover", "Dress", "Coat", "Sandal", "Shirt", "Sneaker", "Bag", "Ankle boot",
	}}
)

// idxFile is an array and where it came from.
type idxFile struct {
	array
	path string
}

func (x idxSet) read(_ context.Context, s *source, dir string) (*Data, error) {
	var (
		files [4]idxFile
		notes [4]string
		group errgroup.Group
	)
	for i, f := range s.files {
		group.Go(func() (err error) {
			files[i], notes[i], err = findIDX(s, dir, f.name)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	var missing missingError
	for i, f := range s.files {
		if files[i].path == "" {
			missing.files = append(missing.files, f)
			missing.note = cmp.Or(missing.note, notes[i])
		}
	}
	if missing.files != nil {
		return nil, &missing
	}
	return x.data(files)
}

// findIDX reads the file published as name. If there is none, found is zero, and note says
// why a file of that name was passed over.
func findIDX(s *source, dir, name string) (found idxFile, note string, err error) {
	plain := strings.TrimSuffix(name, ".gz")
	dotted := strings.Replace(plain, "-idx", ".idx", 1) // the name inside the gzip header, which 7-Zip uses
	var names []string
	for _, folder := range []string{".", "raw", plain} {
		for _, name := range []string{plain, dotted, name, dotted + ".gz"} {
			names = append(names, filepath.Join(folder, name))
		}
	}
	for _, path := range slices.DeleteFunc(s.find(dir, names...), isDir) {
		f := idxFile{path: path}
		err := readFile(path, func(r io.Reader, size int64) (err error) {
			f.array, err = parseIDX(r, size)
			return err
		})
		if err != nil {
			return idxFile{}, "", err
		}
		owner := idxOwners[crc32.ChecksumIEEE(f.data)]
		named := s.owns(strings.TrimSuffix(filepath.Dir(path), string(filepath.Separator)+plain))
		switch {
		case owner == s.name, owner == "" && named:
			return f, "", nil
		case named:
			return idxFile{}, "", fmt.Errorf("%s belongs to %s, whose files have the same names: move it away", path, owner)
		case owner != "":
			note = fmt.Sprintf("%s belongs to %s", path, owner)
		default:
			note = fmt.Sprintf("%s is neither the published data nor in a folder named %s", path, s.folders[0])
		}
	}
	return idxFile{}, note, nil
}

// data joins the training images and labels, and the test images and labels.
func (x idxSet) data(files [4]idxFile) (*Data, error) {
	train, err := x.set(files[0], files[1])
	if err != nil {
		return nil, err
	}
	test, err := x.set(files[2], files[3])
	if err != nil {
		return nil, err
	}
	return &Data{Train: train, Test: test}, nil
}

func (x idxSet) set(images, labels idxFile) (*Set, error) {
	const side = 28
	n := images.dims[0]
	if n == 0 || !slices.Equal(images.dims[1:], []int{side, side}) {
		return nil, fmt.Errorf("%s has the shape %v, want one or more images of %d×%d", images.path, images.dims, side, side)
	}
	if !slices.Equal(labels.dims, []int{n}) {
		return nil, fmt.Errorf("%s has the shape %v, want a label for each of the %d images in %s",
			labels.path, labels.dims, n, images.path)
	}
	indices := make([]int, n)
	for i, label := range labels.data {
		if indices[i] = int(label); indices[i] >= len(x.classes) {
			return nil, fmt.Errorf("%s: label %d is %d, want 0 to %d", labels.path, i, label, len(x.classes)-1)
		}
	}
	spec := prep.Spec{Shape: prep.Shape{Height: side, Width: side, Channels: 1}, Kind: x.kind}
	return New(spec, images.data, indices, x.classes)
}
