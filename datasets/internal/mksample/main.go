// Mksample writes the embedded MNIST sample to the folder sample, from the full data set.
package main

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"log"
	"math"
	"os"
	"path/filepath"

	"github.com/x/apcn/datasets"
)

func main() {
	data, err := datasets.MNIST(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	if data.Name != "MNIST" {
		log.Fatalf("the data folder holds %s, want the published MNIST", data.Name)
	}
	if err := errors.Join(writeSet("train", data.Train.Head(5200)), writeSet("t10k", data.Test.Head(1000))); err != nil {
		log.Fatal(err)
	}
}

func writeSet(part string, set *datasets.Set) error {
	indices := make([]int, set.Len())
	for i := range indices {
		indices[i] = i
	}
	var b datasets.Batch
	set.Fill(&b, indices)
	return errors.Join(
		writeIDX(part+"-images", b.Images, 255, b.Size, b.Shape.Height, b.Shape.Width),
		writeIDX(part+"-labels", b.Labels, 1, b.Size))
}

func writeIDX(name string, values []float32, scale float64, dims ...int) error {
	content := []byte{0, 0, 8, byte(len(dims))}
	for _, dim := range dims {
		content = binary.BigEndian.AppendUint32(content, uint32(dim))
	}
	for _, v := range values {
		content = append(content, byte(math.Round(float64(v)*scale)))
	}
	var packed bytes.Buffer
	w, err := gzip.NewWriterLevel(&packed, gzip.BestCompression)
	if err != nil {
		return err
	}
	if _, err := w.Write(content); err != nil {
		return err
	}
	if err := w.Close(); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join("sample", fmt.Sprintf("%s-idx%d-ubyte.gz", name, len(dims))), packed.Bytes(), 0o666)
}
