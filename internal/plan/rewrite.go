package plan

import "slices"

// needed returns the steps that the results depend on, in order, and records each value's readers.
func needed(results []*Value) []*step {
	var steps []*step
	seen := map[*step]bool{nil: true}
	for pending := slices.Clone(results); len(pending) > 0; {
		s := pending[len(pending)-1].step
		pending = pending[:len(pending)-1]
		if !seen[s] {
			seen[s] = true
			steps, pending = append(steps, s), append(pending, s.operands()...)
		}
	}
	slices.SortFunc(steps, func(a, b *step) int { return a.order - b.order })
	for _, s := range steps {
		for _, v := range append(s.operands(), s.out...) {
			v.readers = nil
		}
	}
	for _, s := range steps {
		for _, v := range s.operands() {
			v.readers = append(v.readers, s)
		}
	}
	return steps
}

// private reports whether only one operand of one step needs v.
func (v *Value) private() bool { return v.step != nil && !v.kept && len(v.readers) == 1 }

// joinSums flattens each tree of additions, and joins its terms by family.
func joinSums(steps []*step) {
	for _, sum := range slices.Backward(steps) {
		out := sum.out[0]
		if !sum.Adds || out.private() && out.readers[0].Adds {
			continue
		}
		var rest []*Value
		heads := map[string]*step{}
		for _, term := range terms(nil, sum) {
			if !term.private() || term.step.Family == "" {
				rest = append(rest, term)
			} else if head, ok := heads[term.step.Family]; ok {
				head.absorb(term.step)
			} else {
				heads[term.step.Family], rest = term.step, append(rest, term)
			}
		}
		sum.Cost = sum.Cost * len(rest) / len(sum.In)
		sum.In = rest
		if len(rest) == 1 {
			sum.Step = rest[0].step.Step
		}
	}
}

func terms(found []*Value, sum *step) []*Value {
	for _, v := range sum.In {
		if v.private() && v.step.Adds {
			found = terms(found, v.step)
		} else {
			found = append(found, v)
		}
	}
	return found
}

// absorb makes s yield its own output plus that of other.
func (s *step) absorb(other *step) {
	s.In, s.Shared = slices.Concat(s.In, other.In), slices.Concat(s.Shared, other.Shared)
	s.Cost, s.Scratch, s.order = s.Cost+other.Cost, s.Scratch+other.Scratch, max(s.order, other.order)
}
