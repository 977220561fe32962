// Package nn holds what every model needs: parameters, layers, arithmetic, seeded noise and Adam.
//
//	params := nn.NewStore(seed) // outlives any graph
//	s := params.Bind(gorgonia.NewGraph())
//	x, labels := s.Input("x", 128, 784), s.Input("labels", 128)
//	h := s.ReLU(nn.Dense{Units: 300}.Apply(s.Sub("hidden"), x.Node))
//	h = s.Check(gorgonia.Tanh(h)) // any Gorgonia node mixes in
//	loss := s.Mean(s.CrossEntropy(nn.Dense{Units: 10}.Apply(s.Sub("out"), h), labels.Node))
//	weights, err := s.Grad(loss) // reports the first mistake above, if any
//	m, err := vm.New(s.Graph(), vm.Keep(loss))
//	adam := &nn.Adam{Rate: 1e-3}
//	for ... {
//		copy(x.Data, images)
//		copy(labels.Data, classes)
//		err = m.RunAll()
//		err = adam.Step(weights)
//	}
//
// # Errors
//
// A builder takes a [Scope] and returns a real Gorgonia node, never nil. The scope holds the
// first error, and builders that follow it return a placeholder, so model code needs no checks of
// its own. [Scope.Err] and [Scope.Grad] report that error, and so does any machine given the graph.
//
// # Shapes
//
// Every node is float32, and the first axis is the batch. Images are (batch, height, width, channels).
// An axis of size 1 is never dropped. A negative axis counts from the end. The operands of an
// elementwise function are scalars or have the same number of axes, and axes of size 1 are repeated to fit.
//
// # Goroutines
//
// A [Store] may be bound to graphs that run at the same time, as long as none is being trained.
// A [Scope] belongs to one goroutine. Gorgonia itself cannot build two graphs at once.
package nn
