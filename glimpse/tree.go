package glimpse

// Tree is the parse of one image: the frames that a model opened, in the order
// that it opened them, with the glimpses at the leaves.
type Tree struct {
	// Image is the input as the model received it.
	Image *Patch `json:"image"`
	// First is the glimpse that starts the parse. It is nil for a model that takes none.
	First *Part `json:"first,omitempty"`
	// Parts are the steps of the top level.
	Parts []*Part `json:"parts"`
	// Reconstruction is the final picture of a model that reconstructs.
	Reconstruction *Patch `json:"reconstruction,omitempty"`
	// Class and Probability are the final answer of a model that classifies.
	Class       string  `json:"class,omitempty"`
	Probability float32 `json:"probability,omitempty"`
}

// Part is one step of a parse: a reference frame with parts of its own, or a glimpse.
type Part struct {
	// Location is the part's centre (x, y) in its parent's frame, from (-1, -1) at the top left to (1, 1).
	Location [2]float32 `json:"location"`
	// Box is where the part lies in the image.
	Box Box `json:"box"`
	// Seen is the content of the box.
	Seen *Patch `json:"seen,omitempty"`
	// Predicted is what the model expected of a glimpse before it looked.
	Predicted *Patch `json:"predicted,omitempty"`
	// Reconstruction is the model's picture of the whole image after a glimpse.
	Reconstruction *Patch `json:"reconstruction,omitempty"`
	// Parts are the steps taken inside this frame. A glimpse has none.
	Parts []*Part `json:"parts,omitempty"`
}

// Box is a rectangle in pixels, measured from the image's top left corner.
// It may reach beyond the image.
type Box struct {
	Left   float32 `json:"left"`
	Top    float32 `json:"top"`
	Width  float32 `json:"width"`
	Height float32 `json:"height"`
}

// Patch is a small picture. Pixels has the shape (Height, Width, Channels), with 0 for
// black and 1 for white. A prediction may stray outside that range.
type Patch struct {
	Height   int       `json:"height"`
	Width    int       `json:"width"`
	Channels int       `json:"channels"`
	Pixels   []float32 `json:"pixels"`
}

// Glimpses returns the leaves under Parts in the order that they were taken.
func (t *Tree) Glimpses() []*Part { return leaves(nil, t.Parts) }

func leaves(found, parts []*Part) []*Part {
	for _, p := range parts {
		if len(p.Parts) == 0 {
			found = append(found, p)
		}
		found = leaves(found, p.Parts)
	}
	return found
}
