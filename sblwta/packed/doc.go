// Package packed stores a pruned classifier in a file of a few kilobytes, and predicts from that
// file in microseconds. It links no Gorgonia, and builds for js/wasm.
//
//	//go:embed model.sbl
//	var file []byte
//
//	model, err := packed.Load(file)
//	p, err := model.Predict(img) // any image.Image
//	fmt.Println(p.Class, p.Probability)
//
// A [Network] is the editable form of a file. Weights of 0 cost almost nothing in it, and each
// layer's [Precision] decides what the others cost:
//
//	file, err := network.Rounded().Shrink().MarshalBinary()
//	layers, err := packed.Inspect(file) // weights kept, bits and bytes by layer
//
// Arrays are row-major, and a batch of inputs has the shape (N, Height, Width, Channels).
// docs/sbl-format.md describes the file.
package packed
