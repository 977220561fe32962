package prep_test

import (
	"fmt"
	"image"
	"image/draw"
	"log"

	"github.com/x/apcn/prep"
)

// A small black bar in the corner of a white page becomes white, large and central.
func Example() {
	page := image.NewGray(image.Rect(0, 0, 200, 100))
	draw.Draw(page, page.Rect, image.White, image.Point{}, draw.Src)
	draw.Draw(page, image.Rect(10, 10, 14, 30), image.Black, image.Point{}, draw.Src)

	spec := prep.Spec{Shape: prep.Shape{Height: 7, Width: 7, Channels: 1}, Kind: prep.Ink}
	input := make([]float32, spec.Shape.Size())
	if err := spec.Apply(input, page); err != nil {
		log.Fatal(err)
	}
	for y := range 7 {
		fmt.Println(input[7*y:][:7])
	}
	// Output:
	// [0 0 0 0 0 0 0]
	// [0 0 0 1 0 0 0]
	// [0 0 0 1 0 0 0]
	// [0 0 0 1 0 0 0]
	// [0 0 0 1 0 0 0]
	// [0 0 0 1 0 0 0]
	// [0 0 0 0 0 0 0]
}
