package datasets_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/kovidgoyal/imaging"

	"github.com/x/apcn/datasets"
)

func Example() {
	data, err := datasets.Sample()
	if err != nil {
		log.Fatal(err)
	}
	train, validation, err := data.Train.Split(0.1, 1)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(train.Len(), validation.Len(), data.Test.Len(), data.Shape())

	var batch datasets.Batch
	data.Test.Fill(&batch, []int{0, 1, 2})
	fmt.Println(len(batch.Images), batch.Labels)
	// Output:
	// 4680 520 1000 (28, 28, 1)
	// 2352 [7 2 1]
}

func ExampleRead() {
	digits, err := datasets.Sample()
	if err != nil {
		log.Fatal(err)
	}
	dir, err := os.MkdirTemp("", "digits")
	if err != nil {
		log.Fatal(err)
	}
	for i, name := range []string{"seven", "two", "one"} {
		err = errors.Join(err, os.Mkdir(filepath.Join(dir, name), 0o777),
			imaging.Save(imaging.Invert(digits.Test.Image(i)), filepath.Join(dir, name, "scan.png")))
	}

	data, readErr := datasets.Read(context.Background(), dir, datasets.ReadOptions{})
	if err := errors.Join(err, readErr, os.RemoveAll(dir)); err != nil {
		log.Fatal(err)
	}
	fmt.Println(data.Train.Classes(), data.Shape(), data.Train.Prep().Kind)
	// Output: [one seven two] (28, 28, 1) ink
}
