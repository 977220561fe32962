package glimpse_test

import (
	"fmt"
	"log"

	"github.com/x/apcn/glimpse"
	"github.com/x/apcn/nn"
	"github.com/x/apcn/vm"
)

// A glimpse in the top right corner of a frame, which is in the bottom left corner of an image.
func Example() {
	s := nn.NewStore(1).Bind(nil)
	images := s.Input("images", 1, 8, 8, 1)
	for i := range images.Data {
		images.Data[i] = float32(i/8*10 + i%8) // the row, then the column
	}
	frame := glimpse.Whole(s, images.Node).Look(s, glimpse.Sensor{Size: 4}, s.Constant([]int{1, 2}, -0.5, 0.5))
	part := frame.Look(s, glimpse.Sensor{Size: 2}, s.Constant([]int{1, 2}, 0.5, -0.5))

	m, err := vm.New(s.Graph())
	if err != nil {
		log.Fatal(err)
	}
	if err := m.RunAll(); err != nil {
		log.Fatal(err)
	}
	centre := nn.Floats(part.Centre)
	fmt.Println(nn.Floats(part.Pixels))
	fmt.Printf("%+v\n", part.Box(centre[0], centre[1], 8, 8))
	// Output:
	// [42 43 52 53]
	// {Left:2 Top:4 Width:2 Height:2}
}
