// Package sblwta is the stick-breaking network of local winner-takes-all blocks (Panousis, Chatzis
// and Theodoridis, 2019): a classifier that learns which weights it needs, and how many bits of each.
//
//	data, err := datasets.MNIST(ctx)
//	model, err := sblwta.New(sblwta.Default(data.Train.Prep(), data.Train.Classes(), sblwta.LeNet300(2)))
//	history, err := model.Fit(ctx, data.Train, train.Options{Epochs: 40})
//	file, err := model.Pack() // a few kilobytes; package packed predicts from them
//
// The layers are graph builders too, for models of your own:
//
//	pass := &sblwta.Pass{Prior: prior, Temperature: s.Scalar(0.67), ELBO: &bayes.ELBO{Examples: n}}
//	h := sblwta.Layer{Blocks: 64, Units: 2, Activation: packed.LWTA}.Apply(s.Sub("hidden"), pass, x)
//	logits := sblwta.Output(10).Apply(s.Sub("out"), pass, h)
//	loss := pass.ELBO.Loss(s, s.CrossEntropy(logits, labels))
//
// Every weight has a Gaussian posterior. In the poster's [Gated] layers a gate, with a stick-breaking prior, switches
// each connection from an input to a block, or each kernel of a convolution. The [Gridded] layers of [Default] instead
// pay for their bytes in the file, whose size [Config.MaxBytes] can set. A layer of K blocks of U units has U·K
// outputs, of which number u·K + k is unit u of block k. Errors go to the scope; see package nn.
package sblwta
