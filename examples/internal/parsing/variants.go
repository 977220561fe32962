package parsing

import (
	"fmt"

	"github.com/x/apcn"
	build "github.com/x/apcn/apcn"
	"github.com/x/apcn/train"
)

// variants holds the values of -model.
var variants = map[string]func(apcn.Config) apcn.Config{
	"apcn2": func(c apcn.Config) apcn.Config { return c },
	"apcn1": apcn.Config.OneLevel,
	"random": func(c apcn.Config) apcn.Config {
		if c.Network.Canvas == nil && c.Network.Estimator == build.Reinforce {
			return c.RandomBaseline() // the paper's, which is another network
		}
		return withPolicy(build.Random)(c)
	},
	"tiling":  withPolicy(build.Tiling),
	"fixed":   withPolicy(build.Fixed),
	"learned": withPolicy(build.Learned),
}

// withPolicy changes how locations are chosen. With a canvas, a policy gradient gets the settings that served it best on validation images.
func withPolicy(policy build.Policy) func(apcn.Config) apcn.Config {
	return func(c apcn.Config) apcn.Config {
		switch c.Network.Policy = policy; {
		case c.Network.Canvas != nil && policy == build.Learned:
			c.Network.Estimator, c.Noise, c.Loss.Policy, c.Loss.Edge, c.PolicyRate = build.Pathwise, train.Linear(0.03, 0.003), 0.01, 1, 0.02
		case c.Network.Canvas != nil && policy == build.Fixed:
			c.Network.Estimator, c.Noise, c.Loss.Policy, c.PolicyRate = build.LeaveOneOut, train.Linear(0.04, 0.004), 0.01, 0.05
		}
		return c
	}
}

// followsGradient reports whether a model learns its locations by a policy gradient.
func followsGradient(c apcn.Config) bool {
	return c.Baseline == nil && (c.Network.Policy == build.Learned || c.Network.Policy == build.Fixed)
}

// variantOf returns the key of the variant that gives a configuration.
func variantOf(c apcn.Config) string {
	switch n := c.Network; {
	case c.Baseline != nil:
		return "random"
	case n.Policy != build.Curious && (n.Policy != build.Learned || n.Canvas != nil):
		return string(n.Policy)
	case len(n.Levels) == 1 && len(n.Scales) == 0:
		return "apcn1"
	}
	return "apcn2"
}

func title(c apcn.Config) string {
	if c.Baseline != nil {
		return fmt.Sprintf("Random baseline RB(%d)", c.Baseline.Glimpses)
	}
	name := fmt.Sprint("APCN-", len(c.Network.Levels))
	if policy := c.Network.Policy; policy != build.Curious && policy != build.Learned {
		name += fmt.Sprintf(" with %s locations", policy)
	}
	return name
}

var estimators = map[string]build.Estimator{
	"reinforce": build.Reinforce, "critic": build.Critic, "leave-one-out": build.LeaveOneOut, "pathwise": build.Pathwise,
}

// ablations holds the values of -without.
var ablations = map[string]func(*apcn.Config){
	"nothing": func(*apcn.Config) {},
	"margin":  func(c *apcn.Config) { c.Network.Canvas.Margin = 0 },
	"whole":   func(c *apcn.Config) { c.Network.Canvas.Whole = nil },
	"muon":    func(c *apcn.Config) { c.Muon = false },
	"wide-frames": func(c *apcn.Config) {
		c.Network.Levels[0].Size = apcn.Paper(c.Input).Network.Levels[0].Size
	},
}
