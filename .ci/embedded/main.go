// Embedded is the smallest program that deploys a classifier. The checks run it and weigh it.
package main

import (
	_ "embed"
	"fmt"
	"image"
	"log"

	"github.com/x/apcn/sblwta/packed"
)

//go:embed model.sbl
var file []byte

func main() {
	model, err := packed.Load(file)
	if err != nil {
		log.Fatal(err)
	}
	p, err := model.Predict(image.NewGray(image.Rect(0, 0, 28, 28)))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("a blank image is class", p.Class)
}
