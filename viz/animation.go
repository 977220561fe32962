package viz

import (
	"fmt"
	"image"
	"image/gif"

	"github.com/x/apcn/glimpse"
)

// Animation is a moving picture. As an [image.Image] it is its last frame, but
// a [Report] plays it, and [SaveGIF] saves all of it.
type Animation struct {
	image.Image
	GIF *gif.GIF
}

// Animate plays a parse in a loop: a frame for each glimpse, with the pictures
// of one column of [Strategy], and then a longer one with the result.
func Animate(tree *glimpse.Tree) (*Animation, error) {
	const (
		side                = 140
		stepTime, finalTime = 90, 300 // hundredths of a second
	)
	p, err := newParse("tree", tree)
	if err != nil {
		return nil, err
	}
	var (
		steps    [][stepCells]block
		captions []block
		delays   []int
	)
	for i, n := range p.glimpses {
		steps, delays = append(steps, p.step(i, side)), append(delays, stepTime)
		captions = append(captions, beside(gap, centred,
			strong.badge(n.name(), 120, n.color), body.line(fmt.Sprintf("step %d of %d", i+1, len(p.glimpses)))))
	}
	steps, delays = append(steps, p.final(side)), append(delays, finalTime)
	captions = append(captions, beside(gap, centred, strong.badge("Final", 120, faint), strong.wrap(p.answer(), 280, leading)))

	// Every frame has room for what any frame shows, so that nothing jumps.
	var slots [stepCells]block
	for _, cells := range steps {
		for j, cell := range cells {
			slots[j].size = largest([]block{slots[j], cell})
		}
	}
	// The whole-image pictures lead, because the final frame has only those.
	order := [stepCells]int{whereCell, soFarCell, reconstructionCell, insideCell, predictedCell, seenCell}
	frames := make([]*image.RGBA, len(steps))
	for i, cells := range steps {
		row, titles := make([]block, stepCells), make([]string, stepCells)
		for k, j := range order {
			if slots[j].present() {
				row[k] = over(slots[j], space(labelWidth, 1), cells[j])
			}
			if cells[j].present() {
				titles[k] = stepLabels[j]
			}
		}
		caption := block{size: largest(captions)}
		caption.add(captions[i], 0, 0)
		frames[i] = page("", above(gap, leading, caption, labelled(nil, titles, [][]block{row})), unseenNote, invalidNote(p.invalid))
	}
	paletted := quantize(frames)
	size := frames[0].Rect.Size()
	return &Animation{
		Image: frames[len(frames)-1],
		GIF: &gif.GIF{
			Image: paletted, Delay: delays,
			Config: image.Config{ColorModel: paletted[0].Palette, Width: size.X, Height: size.Y},
		},
	}, nil
}
