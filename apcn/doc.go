// Package apcn holds the graph builders of Active Predictive Coding Networks (Gklezakos and Rao, 2022).
// The module's root package composes them into a ready-made model, and imports this one as build.
//
//	net := apcn.Network{Levels: []apcn.Level{{Steps: 3, Size: 14, Units: 256}, {Steps: 3, Size: 7, Units: 32}}, ...}
//	trace := net.Unroll(s, images, apcn.Pass{Noise: s.Scalar(0.1)})
//	loss := net.Losses(s, trace, apcn.Reconstruction{Images: images}).Total(s, weights)
//
// Each level has a state vector, which learns to predict what the level will see, and an action
// vector, which learns the task and chooses where to look. The top level's recurrent networks are
// ordinary layers. Those of every other level are generated, for each sample and each step of the
// level above, by a [Hypernetwork]. One level alone is the paper's APCN-1, and two are APCN-2.
//
// With a [Canvas], every step draws its part of the picture in its own frame, and the [Curious] policy
// looks where the network expects that picture to be most wrong. Such a network can halt once it is sure enough.
//
// Equation numbers are the paper's. Errors go to the scope; see package nn.
//
// # Gradient cuts
//
// As in the paper, no gradient passes from an action network into a state vector, so the task does
// not train the state networks. None passes from a location or an option back into the action vector
// that chose it, so REINFORCE trains only the location networks. None passes through a sampled location.
//
// [Network.Joint] removes the first two cuts, and the [Pathwise] estimator the third. A canvas removes the second.
package apcn
