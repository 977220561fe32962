package datasets_test

import (
	"fmt"
	"log"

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
