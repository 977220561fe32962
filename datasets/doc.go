// Package datasets loads image data sets and cuts them into batches.
//
//	data, err := datasets.MNIST(ctx) // downloads on first use
//	train, validation, err := data.Train.Split(0.1, seed)
//	var batch datasets.Batch
//	train.Fill(&batch, []int{0, 1, 2}) // batch.Images has the shape (3, 28, 28, 1)
//
// [MNIST], [FashionMNIST], [CIFAR10] and [Omniglot] read from the data folder and download what
// it lacks. The folder is the one given to [Dir], else $APCN_DATA, else apcn in the user's cache
// folder. APCN_OFFLINE=1 forbids downloads. [Sample] is part of the package and needs no files.
//
// [Read] loads your own folder of images, or NumPy arrays, and chooses the preprocessing:
//
//	data, err := datasets.Read(ctx, "photos", datasets.ReadOptions{}) // photos/cat/*.jpg, photos/dog/*.png, …
//
// [New], [FromFloats] and [FromImages] make sets of Go values, and [ReadImage] decodes one file.
//
// A [Set] holds one byte for each value. It never changes, and its subsets share its pixels.
package datasets
