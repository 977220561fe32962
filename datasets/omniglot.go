package datasets

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"image/png"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/x/apcn/prep"
)

// Omniglot returns the characters of all 50 alphabets as binary images of shape (32, 32, 1), with
// 1 for ink. They are by Lake, Salakhutdinov and Tenenbaum, © 2015 Brenden Lake, under the MIT licence.
//
// The split is that of the APCN paper. The first 85% of each alphabet's characters, rounded down,
// give Train (23,120 images) and, with their last three drawings, Test (4,080). The other
// characters give Transfer (5,260), which numbers its classes on its own. A class is named like
// "Greek/character01".
func Omniglot(ctx context.Context, opts ...Option) (*Data, error) { return omniglot.load(ctx, opts) }

var omniglot = source{
	name:    "Omniglot",
	folders: []string{"omniglot", "Omniglot", "omniglot-py", "omniglot-master"},
	mirrors: []string{"https://github.com/brendenlake/omniglot/raw/master/python/"},
	files: []file{
		{"images_background.zip", 9464212, "ad41ab679c8b5d90b271ef46be6987cc81211774a695c29dcc5367b2b26ee640"},
		{"images_evaluation.zip", 6462886, "1f61a8f3366785b057fc117d9228e78a16e3d976c8953b2a10fcc74cf0609cee"},
	},
	read:    readOmniglot,
	content: 0x4252de76,
}

var omniglotSpec = prep.Spec{Shape: prep.Shape{Height: 32, Width: 32, Channels: 1}, Kind: prep.Strokes}

const (
	omniglotSide    = 105
	omniglotPercent = 85 // of an alphabet's characters that are trained on
	omniglotTests   = 3  // drawings of each of them that are held out
	maxDrawings     = 1 << 20
	maxDrawingBytes = 1 << 20
)

// drawing is one PNG in a zip or a folder.
type drawing struct {
	alphabet, character, name string
	path                      string // for errors
	open                      func() (io.ReadCloser, error)
}

func readOmniglot(ctx context.Context, s *source, dir string) (*Data, error) {
	var roots []string
	var missing missingError
	for _, f := range s.files {
		folder := strings.TrimSuffix(f.name, ".zip")
		if found := s.find(dir, f.name, folder, filepath.Join("python", f.name), filepath.Join("python", folder)); found != nil {
			roots = append(roots, found[0])
		} else {
			missing.files = append(missing.files, f)
		}
	}
	if missing.files != nil {
		return nil, &missing
	}
	var drawings []drawing
	for _, root := range roots {
		list := folderDrawings
		if !isDir(root) {
			list = zipFileDrawings
		}
		found, err := list(root)
		if err == nil && len(found) == 0 {
			err = fmt.Errorf("%s holds no files of the form alphabet/character/drawing.png", root)
		}
		if err != nil {
			return nil, err
		}
		drawings = append(drawings, found...)
	}
	return splitOmniglot(ctx, drawings)
}

// appendDrawing adds the file with the slash-separated name within root, if it is a drawing.
func appendDrawing(to []drawing, root, name string, open func() (io.ReadCloser, error)) []drawing {
	parts := strings.Split(name, "/")
	if len(parts) < 3 || !strings.EqualFold(path.Ext(name), ".png") || slices.ContainsFunc(parts, isClutter) {
		return to
	}
	parts = parts[len(parts)-3:]
	return append(to, drawing{parts[0], parts[1], parts[2], root + string(filepath.Separator) + filepath.FromSlash(name), open})
}

func folderDrawings(root string) (found []drawing, err error) {
	folder := os.DirFS(root)
	err = fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			found = appendDrawing(found, root, name, func() (io.ReadCloser, error) { return folder.Open(name) })
		}
		return err
	})
	return found, inFile(root, err)
}

func zipFileDrawings(root string) (found []drawing, err error) {
	// Holding the few megabytes saves several system calls for each drawing.
	err = readWhole(root, func(content []byte) (err error) {
		found, err = zipDrawings(root, content)
		return err
	})
	return found, err
}

// zipDrawings lists the drawings in a zip. They are read from it, and nothing is extracted.
func zipDrawings(root string, content []byte) (found []drawing, err error) {
	if !bytes.HasPrefix(content, []byte("PK")) {
		return nil, notA("a zip archive", content)
	}
	archive, err := openZip(bytes.NewReader(content), int64(len(content)))
	if err != nil {
		return nil, err
	}
	for _, f := range archive.File {
		found = appendDrawing(found, root, strings.ReplaceAll(f.Name, `\`, "/"), f.Open)
	}
	return found, nil
}

// decode writes the drawing to dst as a model sees it.
func (d drawing) decode(dst []uint8) error {
	r, err := d.open()
	if err != nil {
		return err
	}
	defer func() { _ = r.Close() }()
	content, err := io.ReadAll(io.LimitReader(r, maxDrawingBytes+1))
	if err != nil {
		return err
	}
	if len(content) > maxDrawingBytes {
		return fmt.Errorf("the file is larger than the limit of %d bytes", maxDrawingBytes)
	}
	config, err := png.DecodeConfig(bytes.NewReader(content))
	if err != nil {
		return imageError(content, err)
	}
	if config.Width != omniglotSide || config.Height != omniglotSide {
		return fmt.Errorf("the image is %d×%d, want the original of %[3]d×%[3]d", config.Width, config.Height, omniglotSide)
	}
	img, err := png.Decode(bytes.NewReader(content))
	if err != nil {
		return imageError(content, err)
	}
	return omniglotSpec.ApplyBytes(dst, img)
}

// omniglotPart gathers the drawings of Train, Test or Transfer.
type omniglotPart struct {
	drawings []drawing
	labels   []int
	classes  []string
}

// add appends the drawings of one character as a new class.
func (p *omniglotPart) add(drawings []drawing) {
	p.drawings = append(p.drawings, drawings...)
	p.labels = append(p.labels, slices.Repeat([]int{len(p.classes)}, len(drawings))...)
	p.classes = append(p.classes, drawings[0].alphabet+"/"+drawings[0].character)
}

func (p *omniglotPart) set(ctx context.Context) (*Set, error) {
	size := omniglotSpec.Shape.Size()
	pixels := make([]uint8, len(p.drawings)*size)
	err := each(len(p.drawings), func(i int) error {
		if err := ctx.Err(); err != nil {
			return err
		}
		return inFile(p.drawings[i].path, p.drawings[i].decode(pixels[i*size:][:size]))
	})
	if err != nil {
		return nil, err
	}
	return New(omniglotSpec, pixels, p.labels, p.classes)
}

// splitOmniglot makes the split of the APCN paper's appendix A.2, in the order of the names.
func splitOmniglot(ctx context.Context, drawings []drawing) (*Data, error) {
	if len(drawings) > maxDrawings {
		return nil, fmt.Errorf("%d drawings are more than the limit of %d", len(drawings), maxDrawings)
	}
	order := func(a, b drawing) int {
		return cmp.Or(strings.Compare(a.alphabet, b.alphabet), strings.Compare(a.character, b.character), strings.Compare(a.name, b.name))
	}
	slices.SortFunc(drawings, order)
	for i := 1; i < len(drawings); i++ {
		if order(drawings[i-1], drawings[i]) == 0 {
			return nil, fmt.Errorf("a drawing is there twice, as %s and %s", drawings[i-1].path, drawings[i].path)
		}
	}
	var train, test, transfer omniglotPart
	for _, alphabet := range runs(drawings, func(d drawing) string { return d.alphabet }) {
		characters := runs(alphabet, func(d drawing) string { return d.character })
		for i, character := range characters {
			switch kept := len(character) - omniglotTests; {
			case kept < 1:
				return nil, fmt.Errorf("%s has only %d drawings, want 20", filepath.Dir(character[0].path), len(character))
			case i < len(characters)*omniglotPercent/100:
				train.add(character[:kept])
				test.add(character[kept:])
			default:
				transfer.add(character)
			}
		}
	}
	if train.drawings == nil {
		return nil, errors.New("no alphabet has more than one character, which leaves none to train on")
	}
	var sets [3]*Set
	for i, part := range []omniglotPart{train, test, transfer} {
		var err error
		if sets[i], err = part.set(ctx); err != nil {
			return nil, err
		}
	}
	return &Data{Train: sets[0], Test: sets[1], Transfer: sets[2]}, nil
}

// runs cuts drawings wherever key changes.
func runs(drawings []drawing, key func(drawing) string) (groups [][]drawing) {
	start := 0
	for i := range drawings {
		if i+1 == len(drawings) || key(drawings[i+1]) != key(drawings[i]) {
			groups, start = append(groups, drawings[start:i+1]), i+1
		}
	}
	return groups
}
