// Package prep turns an image into a model's input, in the same way for training and prediction.
//
//	spec := prep.Spec{Shape: prep.Shape{Height: 28, Width: 28, Channels: 1}, Kind: prep.Ink}
//	input := make([]float32, spec.Shape.Size())
//	err := spec.Apply(input, img) // a digit in any colour, size and position
//
// A data set supplies its [Spec], and a saved model carries it. An input has the shape
// (Height, Width, Channels), row-major, and values from 0 to 1.
//
// A [Photo] is only cropped and resized. For [Ink], [Strokes] and [Object] the subject is lifted
// off its ground, whatever their colours, and framed as in MNIST, Omniglot and Fashion-MNIST.
// A picture that has the spec's size and is framed that way already is left where it is,
// and a blank picture gives zeros. [KindOf] tells which kind a picture looks like.
package prep
