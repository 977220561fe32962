package board_test

import (
	"errors"
	"fmt"
	"image"
	"log"
	"os"

	"github.com/x/apcn/train/board"
)

func Example() {
	dir, err := os.MkdirTemp("", "run")
	if err != nil {
		log.Fatal(err)
	}
	events, err := board.Open(dir, 0)
	if err != nil {
		log.Fatal(err)
	}
	for step := range 10 {
		err = errors.Join(err, events.Scalar("loss", step, 1/float64(1+step)))
	}
	err = errors.Join(err, events.Picture("weights", 9, image.NewGray(image.Rect(0, 0, 28, 28))))
	fmt.Println(errors.Join(err, events.Close(), os.RemoveAll(dir)))
	// Output: <nil>
}
