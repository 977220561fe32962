// Package viz draws parses, charts and heat maps, and gathers them in an HTML report.
//
//	strategy, err := viz.Strategy(tree) // tree is a *glimpse.Tree
//	movie, err := viz.Animate(tree)
//	curve, err := viz.Chart{
//		X: viz.Axis{Label: "Epoch"}, Y: viz.Axis{Label: "MSE", Log: true},
//		Series: []viz.Series{{Name: "validation", Y: mse}},
//	}.Draw()
//	err = viz.SavePNG("out/strategy.png", strategy)
//	err = viz.Report{
//		Title: "APCN on MNIST",
//		Figures: []viz.Figure{
//			{Title: "Learning curve", Image: curve},
//			{Title: "One parse", Image: movie},
//		},
//	}.Save("out/report.html")
//
// # Pictures
//
// Figure numbers are those of Gklezakos and Rao, "Active Predictive Coding Networks".
//
//   - [Strategy]: one parse over time (figure 5). [Animate] plays it.
//   - [Hierarchy]: one parse as a tree of parts and locations (figure 6).
//   - [MeanLocations]: where the model looks in each class (figures 7 and 8).
//   - [Gallery]: several parses, with their glimpses put in place (figures 9 and 11).
//   - [Grid]: any patches, with labels (figures 9 and 10).
//   - [Chart] and [HeatMap]: plain numbers.
//
// # Trees
//
// A tree may have any depth, and needs only its Image and a Box for each part.
// What it lacks is left out of the picture. A part with no Seen patch is cut from
// the image, unless it has a Predicted one: that is a glimpse that the model only
// imagined. Locations run from (-1, -1) at the top left to (1, 1) at the bottom right.
//
// A top-level part and all inside it have the same colour in every picture, from
// Okabe and Ito's palette for colour blindness. The colours repeat after six parts.
// Pictures make room for boxes up to half an image beyond each edge.
//
// Patches have 1 or 3 channels. They are enlarged without smoothing, and values
// outside 0 to 1 are clipped. NaN and infinite values are drawn in magenta, a box
// that has one is left out, and a note under the picture says so.
//
// # Text, files and goroutines
//
// Text in pictures is set in the Go fonts, which cover Latin, Greek and Cyrillic.
// Saving makes any missing folders and replaces the file atomically. Nothing here
// changes its arguments, and everything may be called concurrently.
package viz
