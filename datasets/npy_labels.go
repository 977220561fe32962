package datasets

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
)

// classes reads an array as the labels of n images, and returns the name of each one's class.
// A number is an index into names or, without those, its own name.
func (a *ndarray) classes(ctx context.Context, n int, names []string) ([]string, error) {
	switch {
	case a.unusable != nil:
		return nil, a.unusable
	case len(a.dims) == 0 || len(a.dims) > 2 || a.dims[0] != n || a.count == 0 || a.isText() && a.count > n:
		return nil, fmt.Errorf("the array has the shape %s, want (%d) or one-hot (%[2]d, classes) for %[2]d images", tuple(a.dims), n)
	case a.isText():
		return a.strings(ctx)
	}
	read := a.oneHot
	if a.count == n {
		read = a.integers
	}
	labels, err := read(ctx)
	if err != nil {
		return nil, err
	}
	classes := make([]string, n)
	for i, label := range labels {
		switch {
		case names == nil:
			classes[i] = strconv.Itoa(label)
		case label >= 0 && label < len(names):
			classes[i] = names[label]
		default:
			return nil, fmt.Errorf("the label at index %d is %d, want 0 to %d for the classes %s", i, label, len(names)-1, some(names))
		}
	}
	return classes, nil
}

func (a *ndarray) integers(ctx context.Context) (labels []int, err error) {
	err = a.numbers(ctx, func(first int, values []float64) error {
		for i, v := range values {
			if v != math.Trunc(v) || math.Abs(v) > math.MaxInt32 {
				return fmt.Errorf("the label at index %d is %v, want a whole number below 2³¹", first+i, v)
			}
			labels = append(labels, int(v))
		}
		return nil
	})
	return labels, err
}

func (a *ndarray) oneHot(ctx context.Context) ([]int, error) {
	const want = "want a single 1 in each row of one-hot labels, and otherwise 0"
	labels := slices.Repeat([]int{-1}, a.dims[0])
	err := a.numbers(ctx, func(first int, values []float64) error {
		for i, v := range values {
			if v == 0 {
				continue
			}
			at := a.index(first + i)
			if v != 1 || labels[at[0]] >= 0 {
				return fmt.Errorf("the value at index %s is %v, %s", tuple(at), v, want)
			}
			labels[at[0]] = at[1]
		}
		return nil
	})
	if row := slices.Index(labels, -1); err == nil && row >= 0 {
		err = fmt.Errorf("row %d is all 0, %s", row, want)
	}
	return labels, err
}

// classNames reads an array that names the classes by label.
func (a *ndarray) classNames(ctx context.Context) ([]string, error) {
	if a.unusable == nil && a.count > maxClasses {
		return nil, errors.New("the array has too many names of classes")
	}
	return a.strings(ctx)
}
