// Package bayes builds variational inference: reparameterised samples, their densities and
// KL terms, the stick-breaking prior of the Indian buffet process, and the ELBO.
//
//	elbo := &bayes.ELBO{Examples: 60000, Weight: warmup.Node}
//	q := bayes.Gaussian{Mean: s.Param("mean", ...), LogSigma: s.Param("log_sigma", ...)}
//	elbo.Global(s, q.KL(s, 1), 1)
//	logits := s.Linear(q.Sample(s), nil, x)
//	loss := elbo.Loss(s, s.CrossEntropy(logits, labels))
//
// A distribution is a struct of nodes, and its methods work element by element, with the
// broadcasting of package nn. Sample takes noise from the scope, and From takes yours.
// Errors go to the scope; see package nn.
//
// A temperature and the weight of the KL terms are scalar nodes. To anneal them, make them
// inputs and set them before each step, for example from a train.Schedule.
// A run fails if a temperature is not positive.
//
// Values and gradients are finite for logits of ±80, temperatures down to 0.01, every uniform draw
// inside (0, 1), Kumaraswamy parameters from 1e-3 to 1e3, and at least 1,000 sticks.
package bayes
