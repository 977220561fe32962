package viz

import (
	"bytes"
	"cmp"
	_ "embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"image"
	"io"
	"strings"
	"sync"
)

// Report is one HTML page about a run. The page holds its own pictures, and has
// no scripts and no links to other files. All its strings are plain text.
type Report struct {
	Title string
	// Summary opens the page. Its line breaks are kept.
	Summary string
	Tables  []Table
	Figures []Figure
}

// Table is a table in a [Report].
type Table struct {
	Title, Caption string
	// Header names the columns. It may be nil.
	Header []string
	// Rows has the shape (rows, columns).
	Rows [][]string
}

// Figure is a picture in a [Report].
type Figure struct {
	Title, Caption string
	// Image is any picture. An [*Animation] plays.
	Image image.Image
}

var (
	//go:embed report.html
	reportHTML     string
	reportTemplate = sync.OnceValue(func() *template.Template { return template.Must(template.New("report").Parse(reportHTML)) })
)

// Save writes the report to an HTML file.
func (r Report) Save(path string) error { return save(path, r.write) }

// WriteHTML writes the page to w. It writes nothing if the report is faulty.
func (r Report) WriteHTML(w io.Writer) error {
	if err := r.write(w); err != nil {
		return fmt.Errorf("viz: %w", err)
	}
	return nil
}

func (r Report) write(w io.Writer) error {
	for i, t := range r.Tables {
		if err := t.check(); err != nil {
			return fmt.Errorf("Report.Tables[%d]%w", i, err)
		}
	}
	figures := make([]inlineFigure, len(r.Figures))
	for i, f := range r.Figures {
		var err error
		if figures[i], err = f.inline(); err != nil {
			return fmt.Errorf("Report.Figures[%d] %q: %w", i, f.Title, err)
		}
	}
	return reportTemplate().Execute(w, struct {
		Title, Summary string
		Tables         []Table
		Figures        []inlineFigure
	}{cmp.Or(r.Title, "Report"), strings.TrimSpace(r.Summary), r.Tables, figures})
}

func (t Table) check() error {
	for i, row := range t.Rows {
		if want := cmp.Or(len(t.Header), len(t.Rows[0])); len(row) != want {
			return fmt.Errorf(".Rows[%d] has length %d, but there are %d columns", i, len(row), want)
		}
	}
	return nil
}

// An inlineFigure is a figure with its picture in a data URI.
type inlineFigure struct {
	Figure
	Source template.URL
	// MinWidth is where the picture stops shrinking and scrolls, so that its text stays legible.
	MinWidth int
}

func (f Figure) inline() (inlineFigure, error) {
	var buf bytes.Buffer
	var err error
	format := "png"
	if a, ok := f.Image.(*Animation); ok {
		format, err = "gif", a.encode(&buf)
	} else {
		err = encodePNG(&buf, f.Image)
	}
	if err != nil {
		return inlineFigure{}, err
	}
	config, _, err := image.DecodeConfig(bytes.NewReader(buf.Bytes()))
	source := "data:image/" + format + ";base64," + base64.StdEncoding.EncodeToString(buf.Bytes())
	return inlineFigure{f, template.URL(source), config.Width * 2 / 3}, err //nolint:gosec // Base64 of our own encoding holds no markup.
}
