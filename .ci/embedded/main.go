// Embedded is the smallest program that deploys a classifier. The checks run it and weigh it.
package main

import (
	"fmt"
	"image"
	"log"

	"github.com/x/apcn/models"
)

func main() {
	model, err := models.MNISTLeNet5()
	if err != nil {
		log.Fatal(err)
	}
	p, err := model.Predict(image.NewGray(image.Rect(0, 0, 28, 28)))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("a blank image is class", p.Class)
}
