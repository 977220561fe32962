package datasets

import (
	"bytes"
	"embed"
	"fmt"
)

//go:generate go run ./internal/mksample

//go:embed sample/*.gz
var sampleFiles embed.FS

// Sample returns the first 5,200 training and 1,000 test digits of MNIST, which are embedded in
// the package. They are by Yann LeCun and Corinna Cortes, from NIST data, under CC BY-SA 3.0.
func Sample() (*Data, error) {
	var files [4]idxFile
	for i, f := range mnist.files {
		files[i].path = "sample/" + f.name
		content, err := sampleFiles.ReadFile(files[i].path)
		if err == nil {
			files[i].array, err = parseIDX(bytes.NewReader(content), int64(len(content)))
		}
		if err != nil {
			return nil, fmt.Errorf("datasets: %w", inFile(files[i].path, err))
		}
	}
	data, err := digits.data(files)
	if err != nil {
		return nil, fmt.Errorf("datasets: %w", err)
	}
	data.Name = "MNIST sample"
	return data, nil
}
