// Export-onnx writes an SB-LWTA classifier as an ONNX model.
//
//	go run ./examples/export-onnx -load out/quickstart/model.sbl  # writes out/quickstart/model.onnx
//	go run ./examples/export-onnx -load out/quickstart/model.sbl -out digits.onnx
//
// The model is an .sbl file, or a posterior, which is packed first.
package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/x/apcn/examples/internal/cli"
	"github.com/x/apcn/examples/internal/saved"
	"github.com/x/apcn/internal/atomicfile"
	"github.com/x/apcn/sblwta/onnx"
	"github.com/x/apcn/sblwta/packed"
)

func main() { cli.Main(export) }

func export(_ context.Context, env cli.Env) error {
	flags := env.Flags("export-onnx", "Writes an SB-LWTA classifier as an ONNX model.")
	load := flags.String("load", "", "the model's `file` (required)")
	out := flags.String("out", "", "the `file` to write (default: the model's, ending in .onnx)")
	if err := flags.Read(); err != nil {
		return err
	}
	if *load == "" {
		return cli.Usagef("want -load MODEL")
	}
	path := cmp.Or(*out, strings.TrimSuffix(*load, filepath.Ext(*load))+".onnx")
	if sameFile(path, *load) {
		return cli.Usagef("writing %s would replace the model: name another file with -out", path)
	}
	model, err := saved.Open(*load)
	if err != nil {
		return err
	}
	if model.APCN != nil {
		return fmt.Errorf("%s holds an APCN, but only SB-LWTA classifiers can be exported", *load)
	}
	var network packed.Network
	if err := network.UnmarshalBinary(model.Packed); err != nil {
		return err
	}
	file, err := onnx.Export(&network)
	if err != nil {
		return err
	}
	if err := atomicfile.WriteBytes(path, file); err != nil {
		return err
	}
	env.Printf("%s: %d bytes, from images %v to the logits of %d classes\n", path, len(file), network.Input.Shape, len(network.Classes))
	return nil
}

func sameFile(a, b string) bool {
	first, _ := os.Stat(a) // a missing file is the same as none
	second, _ := os.Stat(b)
	return os.SameFile(first, second)
}
