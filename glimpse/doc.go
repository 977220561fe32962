// Package glimpse looks at images through small windows, inside nested reference frames.
//
//	image := glimpse.Whole(s, images)                    // (B, 28, 28, 1)
//	frame := image.Look(s, glimpse.Sensor{Size: 14}, L)  // L is (B, 2)
//	part := frame.Look(s, glimpse.Sensor{Size: 7}, l)    // l is relative to the frame
//	// part.Pixels is (B, 7, 7, 1), and part.Centre is where that lies in the image.
//	stray := glimpse.Penalty(s, l, frame.Limit(glimpse.Sensor{Size: 7}))
//
// A [Writer] is a sensor's transpose, and draws patches where it would read them.
//
// A location is (x, y), from (-1, -1) at the top left corner of its frame to (1, 1) at the
// bottom right. Samples are bilinear and zero beyond the edges, as in PyTorch's grid_sample with
// align_corners off. Their cost does not depend on the size of the image. Errors go to the scope; see package nn.
//
// A [Tree] records the frames and glimpses of one parse, for package viz or for JSON.
package glimpse
