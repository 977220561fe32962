package models_test

import (
	"fmt"
	"log"

	"github.com/x/apcn/datasets"
	"github.com/x/apcn/models"
)

func Example() {
	data, err := datasets.Sample()
	if err != nil {
		log.Fatal(err)
	}
	digits, err := models.MNISTLeNet5()
	if err != nil {
		log.Fatal(err)
	}
	p, err := digits.Predict(data.Test.Image(0)) // or any image.Image
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(p.Class)
	// Output: 7
}
