package model

import (
	"errors"
	"slices"

	"github.com/x/apcn/nn"
)

// Carry copies into a new model's store each parameter that an old one has under the same name
// and in the same shape, unless it is to start afresh. It is an error if there is none.
func Carry(to, from *nn.Store, afresh func(name string) bool) error {
	carried := false
	for _, p := range to.Params() {
		if Fits(to, from, p.Name) && !afresh(p.Name) {
			old, _ := from.Lookup(p.Name)
			copy(p.Data, old.Data)
			carried = true
		}
	}
	if !carried {
		return errors.New("nothing carries over: outside the task's head, no layer of the new configuration has the name and shape of one of the model's")
	}
	return nil
}

// Fits reports whether two stores have a parameter in the same shape.
func Fits(a, b *nn.Store, name string) bool {
	p, inA := a.Lookup(name)
	q, inB := b.Lookup(name)
	return inA && inB && slices.Equal(p.Shape, q.Shape)
}
