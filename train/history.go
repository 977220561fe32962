package train

// History is the record of a run, from its first step and across resumes.
type History struct {
	// Epochs holds the epochs that were completed.
	Epochs []Epoch `json:"epochs"`

	// Metric names [Epoch.Score]. It is "" if no images were held out.
	Metric string `json:"metric,omitempty"`

	// Seconds is the time that the run took, validation and checkpoints
	// included, without any work that was lost to a crash.
	Seconds float64 `json:"seconds"`

	// ResumedFromStep is the number of steps that this call to [Run] found
	// done in a checkpoint.
	ResumedFromStep int `json:"resumed_from_step"`
}

// Epoch is the record of one pass over the training images.
type Epoch struct {
	Epoch   int     `json:"epoch"`   // counts from 1
	Step    int     `json:"step"`    // steps done by its end
	Loss    float64 `json:"loss"`    // the mean over its images
	Score   float64 `json:"score"`   // on the held-out images, or 0 without any
	Rate    float64 `json:"rate"`    // the learning rate of its last step
	Seconds float64 `json:"seconds"` // the time that this epoch took
}
