package models_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/x/apcn/datasets"
)

// BenchmarkClassifier times each shipped classifier on inputs that change from call to call.
func BenchmarkClassifier(b *testing.B) {
	data, err := datasets.Sample()
	require.NoError(b, err)
	for name, c := range classifiers {
		p, err := c.load()
		require.NoError(b, err)
		n, size := data.Test.Len(), p.Input().Shape.Size()
		inputs, logits := make([]float32, n*size), make([]float32, n*len(p.Classes()))
		for i := range n {
			require.NoError(b, p.Input().Apply(inputs[i*size:][:size], data.Test.Image(i)))
		}
		for task, call := range map[string]func(i int) error{
			"one":     func(i int) error { return p.Logits(logits[:len(logits)/n], inputs[i%n*size:][:size]) },
			"all":     func(int) error { return p.Logits(logits, inputs) },
			"Predict": func(i int) error { _, err := p.Predict(data.Test.Image(i % n)); return err },
			"load":    func(int) error { _, err := c.load(); return err },
		} {
			b.Run(name+"/"+task, func(b *testing.B) {
				b.ReportAllocs()
				for i := 0; b.Loop(); i++ {
					if err := call(i); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
