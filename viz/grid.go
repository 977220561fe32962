package viz

import (
	"cmp"
	"errors"
	"fmt"
	"image"

	"github.com/x/apcn/glimpse"
)

// Grid is a table of pictures, such as inputs beside their completions or
// swaps (figures 9 and 10 of the APCN paper).
type Grid struct {
	Title string
	// Rows and Columns label the cells. Either may be nil.
	Rows, Columns []string
	// Cells has the shape (rows, columns). A nil cell stays empty.
	Cells [][]*glimpse.Patch
}

// Draw draws the grid, with each patch enlarged to about the same size.
func (g Grid) Draw() (image.Image, error) {
	if err := checkMatrix("Grid", "Cells", g.Cells, g.Rows, g.Columns); err != nil {
		return nil, err
	}
	rows := make([][]block, len(g.Cells))
	drawn, broken := false, false
	for i, patches := range g.Cells {
		rows[i] = make([]block, len(patches))
		for j, patch := range patches {
			if err := checkPatch(patch); err != nil {
				return nil, fmt.Errorf("viz: Grid.Cells[%d][%d] %w", i, j, err)
			}
			if patch != nil {
				rows[i][j] = newView(bounds(patch), mediumSide+16).picture(patch)
				drawn, broken = true, broken || !finite(patch.Pixels...)
			}
		}
	}
	if !drawn {
		return nil, errors.New("viz: every one of Grid.Cells is nil")
	}
	return page(g.Title, labelled(g.Rows, g.Columns, rows), invalidNote(broken)), nil
}

// labelled puts labels, which may be nil, to the left of rows of cells and
// above their columns. A column with no cells loses its label.
func labelled(rowLabels, columnLabels []string, cells [][]block) block {
	rows := make([][]block, 1+len(cells))
	rows[0] = make([]block, 1+len(columnLabels))
	for j, label := range columnLabels {
		width := 0
		for _, row := range cells {
			width = max(width, row[j].size.X)
		}
		if width > 0 {
			rows[0][1+j] = body.wrap(label, max(width, 104), centred)
		}
	}
	for i, row := range cells {
		rows[1+i] = append([]block{{}}, row...)
		if len(rowLabels) > 0 {
			rows[1+i][0] = body.wrap(rowLabels[i], 160, trailing)
		}
	}
	return table(rows)
}

// checkMatrix checks that a field of a struct is a rectangle that matches its labels.
func checkMatrix[T any](owner, field string, m [][]T, rows, columns []string) error {
	if len(m) == 0 || len(m[0]) == 0 {
		return fmt.Errorf("viz: %s.%s is empty", owner, field)
	}
	for i, row := range m {
		if len(row) != len(m[0]) {
			return fmt.Errorf("viz: %s.%s[%d] has length %d, but the first row has %d", owner, field, i, len(row), len(m[0]))
		}
	}
	return cmp.Or(checkLabels(owner+".Rows", rows, len(m), "rows"), checkLabels(owner+".Columns", columns, len(m[0]), "columns"))
}

// checkLabels checks that there are no labels, or one for each of n things.
func checkLabels(name string, labels []string, n int, things string) error {
	if len(labels) != 0 && len(labels) != n {
		return fmt.Errorf("viz: %s has length %d, but there are %d %s", name, len(labels), n, things)
	}
	return nil
}
