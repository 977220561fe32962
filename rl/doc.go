// Package rl builds policy gradients: a Gaussian policy, dense rewards, returns,
// the REINFORCE estimator with a constant, a [Critic] or [LeaveOneOut] as its baseline, and
// the pathwise estimator, [Gaussian.Perturb].
//
//	policy := rl.Gaussian{Sigma: s.Scalar(0.1)}
//	for range T {
//		action, logProb := policy.Sample(s, mean) // mean is (B, d)
//		... // act, and collect logProb and the task's loss
//	}
//	returns := rl.Returns(s, rl.Rewards(s, losses), T) // losses is (B, T+1)
//	loss := s.Mean(rl.Reinforce(s, logProbs, returns, rl.Baseline(s, T)))
//
// Sequences have the shape (batch, steps); [nn.Scope.Stack] makes them. Equation numbers are those
// of Gklezakos and Rao, "Active Predictive Coding Networks". Errors go to the scope; see package nn.
package rl
