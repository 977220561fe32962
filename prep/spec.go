package prep

import (
	"fmt"
	"slices"
)

// MaxSide is the largest height or width of a Shape.
const MaxSide = 1 << 14

// Shape is the size of an image laid out as (Height, Width, Channels), row-major.
// Channels is 1 for grey, and 3 for red, green and blue.
type Shape struct {
	Height   int `json:"height"`
	Width    int `json:"width"`
	Channels int `json:"channels"`
}

// Size returns the number of values in one image.
func (s Shape) Size() int { return s.Height * s.Width * s.Channels }

// String returns the shape as "(Height, Width, Channels)".
func (s Shape) String() string { return fmt.Sprintf("(%d, %d, %d)", s.Height, s.Width, s.Channels) }

// Validate reports why no image can have this shape.
func (s Shape) Validate() error {
	if min(s.Height, s.Width) < 1 || max(s.Height, s.Width) > MaxSide {
		return fmt.Errorf("prep: shape %v: height and width must be from 1 to %d", s, MaxSide)
	}
	if s.Channels != 1 && s.Channels != 3 {
		return fmt.Errorf("prep: shape %v: channels must be 1 or 3", s)
	}
	return nil
}

// Kind is the kind of picture that a model was trained on. Every kind but Photo is grey,
// and light on a black ground.
type Kind uint8

// The numbers and names of the kinds are stored in saved models.
const (
	// Photo is any picture. It is cropped about its centre to the shape's proportions and resized.
	Photo Kind = iota
	// Ink is a written sign as in MNIST: it fits a box of 20/28 of the frame, with its centre
	// of mass in the middle.
	Ink
	// Strokes is a written sign as in Omniglot: each pixel is 0 or 1, sampled from the nearest one.
	Strokes
	// Object is an article as in Fashion-MNIST: it is centred, and its longer side fills the frame.
	Object
)

var kindNames = []string{Photo: "photo", Ink: "ink", Strokes: "strokes", Object: "object"}

// String returns "photo", "ink", "strokes" or "object".
func (k Kind) String() string {
	if k > Object {
		return fmt.Sprintf("Kind(%d)", k)
	}
	return kindNames[k]
}

// MarshalText returns the kind's name.
func (k Kind) MarshalText() ([]byte, error) { return []byte(k.String()), nil }

// UnmarshalText reads a kind's name.
func (k *Kind) UnmarshalText(text []byte) error {
	i := slices.Index(kindNames, string(text))
	if i < 0 {
		return fmt.Errorf("prep: unknown kind %q, want one of %q", text, kindNames)
	}
	*k = Kind(i)
	return nil
}

// Spec describes a model's input. A Spec with only its Shape set stands for photographs.
type Spec struct {
	Shape Shape `json:"shape"`
	Kind  Kind  `json:"kind"`
}

// Validate reports why the spec cannot be applied.
func (s Spec) Validate() error {
	if err := s.Shape.Validate(); err != nil {
		return err
	}
	if s.Kind > Object {
		return fmt.Errorf("prep: unknown kind %d", s.Kind)
	}
	if s.Kind != Photo && s.Shape.Channels != 1 {
		return fmt.Errorf("prep: kind %v is grey, but shape %v has %d channels", s.Kind, s.Shape, s.Shape.Channels)
	}
	return nil
}
