package datasets

import (
	"context"
	"errors"
	"fmt"
	"image"
	"io/fs"
	"os"
	"slices"
	"strings"
	"unicode"
)

// listFolder finds the parts and the classes of a folder.
func (c *collection) listFolder(ctx context.Context, path string) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	root, err := c.walk(ctx, path, []fs.FileInfo{info})
	switch {
	case err != nil:
		return err
	case root.images != nil || root.subs != nil:
	case root.arrays != nil:
		c.skipped = nil
		return c.listArrayFiles(ctx, path, root.arrays)
	case c.skipped != nil:
		return fmt.Errorf("%s holds no images (%s)", path, some(c.skipped))
	default:
		return fmt.Errorf("%s holds no images", path)
	}

	folders, err := c.split(root.unwrapped(c.Classes))
	if err != nil {
		return err
	}
	known := c.Classes
	for r, f := range folders {
		if f == nil {
			continue
		}
		if c.parts[r], err = c.classify(f.unwrapped(known)); err != nil {
			return err
		}
		if known == nil {
			known = distinct(c.parts[r].classes)
		}
	}
	return nil
}

// unwrapped passes through folders that hold only another, as an unzipped archive does, unless that is a class.
func (f *folder) unwrapped(classes []string) *folder {
	for f.images == nil && len(f.subs) == 1 && !slices.Contains(classes, f.subs[0].name) {
		f = f.subs[0]
	}
	return f
}

// byRole returns the subfolders with names such as train, Testing or seg_val, and the others.
func (f *folder) byRole() (folders [roles]*folder, others []*folder) {
	for _, sub := range f.subs {
		words := strings.FieldsFunc(strings.ToLower(sub.name), func(r rune) bool { return !unicode.IsLetter(r) })
		r := slices.IndexFunc(roleWords[:], func(names []string) bool {
			return slices.ContainsFunc(words, func(w string) bool { return slices.Contains(names, strings.TrimSuffix(w, "set")) })
		})
		if r >= 0 && folders[r] == nil {
			folders[r] = sub
		} else {
			others = append(others, sub)
		}
	}
	return folders, others
}

// split returns the folder of each role. Without any, all of root is for training.
func (c *collection) split(root *folder) ([roles]*folder, error) {
	folders, others := root.byRole()
	switch train := folders[forTraining]; {
	case train == nil, folders[forValidation] == nil && folders[forTesting] == nil:
	case others == nil:
		for _, path := range root.images {
			c.skip(path, "an image beside the folders for training and testing")
		}
		return folders, nil
	case train.subs != nil:
		return folders, fmt.Errorf("%s has folders for training and testing, but also %s, which could be for either: move it away, or read %s alone",
			root.path, others[0].name, train.path)
	}

	// The roles may also lie within the classes, as in cat/train and cat/test.
	whole := [roles]*folder{forTraining: root}
	folders = [roles]*folder{forTraining: {path: root.path, images: root.images}}
	for _, class := range root.subs {
		inner, others := class.byRole()
		if inner[forTraining] == nil || others != nil || class.images != nil {
			return whole, nil
		}
		for r, f := range inner {
			if f == nil {
				continue
			}
			if folders[r] == nil {
				folders[r] = &folder{path: root.path}
			}
			folders[r].subs = append(folders[r].subs, &folder{name: class.name, images: f.all()})
		}
	}
	return folders, nil
}

// classify lists f's images. Those at any depth below a subfolder are of the class that it names.
func (c *collection) classify(f *folder) (*part, error) {
	if c.Unlabelled || f.subs == nil {
		return filesPart(f.path, f.all(), nil), nil
	}
	var paths, classes []string
	for _, class := range f.subs {
		images := class.all()
		// A few pictures beside the classes are covers and previews. More are data whose class is unknown.
		if f.images != nil && (len(f.subs) == 1 || len(f.images) >= len(images)) {
			return nil, fmt.Errorf("%s: %w: %d images, such as %s, lie beside the folder %s and have no class: move them into class folders, or away",
				f.path, ErrLabels, len(f.images), f.images[0], class.name)
		}
		paths, classes = append(paths, images...), append(classes, slices.Repeat([]string{class.name}, len(images))...)
	}
	for _, path := range f.images {
		c.skip(path, "an image beside the class folders")
	}
	return filesPart(f.path, paths, classes), nil
}

func filesPart(root string, paths, classes []string) *part {
	return &part{path: root, count: len(paths), classes: classes, visit: func(ctx context.Context, indices []int, use func(int, image.Image) error) error {
		return each(len(indices), func(at int) error {
			if err := ctx.Err(); err != nil {
				return err
			}
			return readWhole(paths[indices[at]], func(content []byte) error {
				img, err := decodeImage(content)
				if err != nil {
					return err
				}
				if img.Bounds().Empty() {
					return errors.New("the image has no pixels")
				}
				return use(at, img)
			})
		})
	}}
}
