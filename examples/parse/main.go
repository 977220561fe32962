// Parse shows how an APCN sees image files. For each, it writes the parse tree as JSON and
// a picture of the parse, and prints path<TAB>tree<TAB>picture.
//
//	go run ./examples/parse seven.png
//	go run ./examples/parse -load out/cifar10-parse/model.safetensors photos/*.jpg
//
// The results for seven.png are seven.json and seven.png in -out. No file is ever
// replaced: if either name is taken, they are seven-2.json and seven-2.png, and so on.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"image"
	"os"
	"path/filepath"
	"strings"

	"github.com/x/apcn"
	"github.com/x/apcn/datasets"
	"github.com/x/apcn/examples/internal/cli"
	"github.com/x/apcn/examples/internal/saved"
	"github.com/x/apcn/models"
	"github.com/x/apcn/viz"
)

func main() { cli.Main(parse) }

func parse(ctx context.Context, env cli.Env) error {
	flags := env.Flags("parse", "Writes the parse tree of each image file as JSON, and a picture of it.")
	out := flags.String("out", filepath.Join("out", "parse"), "the `folder` for the trees and pictures")
	load := flags.String("load", "", "the model's `file` (default: the library's APCN for handwritten digits)")
	files, err := flags.ReadFiles()
	if err != nil {
		return err
	}
	model, err := open(*load)
	if err != nil {
		return err
	}
	return env.EachFile(ctx, files, func(path string) error {
		img, err := datasets.ReadImage(path)
		if err != nil {
			return err
		}
		stem := freeStem(*out, path)
		if err := write(model, img, stem); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		env.Printf("%s\t%s.json\t%[2]s.png\n", path, stem)
		return nil
	})
}

// open returns the APCN in a file or, with no path, the shipped one.
func open(path string) (*apcn.Model, error) {
	if path == "" {
		return apcn.Load(models.MNISTAPCN())
	}
	model, err := saved.Open(path)
	if err != nil {
		return nil, err
	}
	return model.APCN, model.WantAPCN()
}

// write saves the parse of an image as stem.png and stem.json.
func write(model *apcn.Model, img image.Image, stem string) error {
	tree, err := model.Parse(img)
	if err != nil {
		return err
	}
	picture, err := viz.Strategy(tree)
	if err != nil {
		return err
	}
	if err := viz.SavePNG(stem+".png", picture); err != nil {
		return err
	}
	text, err := json.Marshal(tree)
	if err != nil {
		return err
	}
	return os.WriteFile(stem+".json", append(text, '\n'), 0o666)
}

// freeStem returns a path in the folder, named after the input, to which both endings can be added.
func freeStem(folder, input string) string {
	exists := func(path string) bool { _, err := os.Lstat(path); return err == nil }
	name := strings.TrimSuffix(filepath.Base(input), filepath.Ext(input))
	if strings.Trim(name, ".") == "" { // as in ".png"
		name = "image"
	}
	stem := filepath.Join(folder, name)
	for n := 2; exists(stem+".json") || exists(stem+".png"); n++ {
		stem = filepath.Join(folder, fmt.Sprint(name, "-", n))
	}
	return stem
}
