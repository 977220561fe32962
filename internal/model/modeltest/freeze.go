package modeltest

import (
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/x/apcn/datasets"
	"github.com/x/apcn/train"
)

// Changed fits a model, and returns the names of the parameters that are no longer what they were.
func Changed(t *testing.T, m Model, set *datasets.Set, o train.Options) (names []string) {
	t.Helper()
	before := map[string][]float32{}
	for _, p := range m.Params().Params() {
		before[p.Name] = slices.Clone(p.Data)
	}
	Fit(t, m, set, o)
	for _, p := range m.Params().Params() {
		if !slices.Equal(before[p.Name], p.Data) {
			names = append(names, p.Name)
		}
	}
	return names
}

// Each scope is frozen in turn, and then each kind of parameter in all its scopes.
func (k Kind[M]) freezes(t *testing.T) {
	set, o := Bars(t, 6), Options(6, 6)
	learning := Changed(t, k.make(t, 1), set, o)
	cases := map[string]func(name string) bool{}
	for _, name := range learning {
		scope, _, _ := strings.Cut(name, "/")
		cases[scope] = func(name string) bool { return strings.HasPrefix(name+"/", scope+"/") }
		if strings.Count(name, "/") == 1 {
			cases["*/"+path.Base(name)] = func(other string) bool { return strings.Count(other, "/") == 1 && path.Base(other) == path.Base(name) }
		}
	}
	for pattern, frozen := range cases {
		if o.Freeze = []string{pattern}; slices.ContainsFunc(learning, func(name string) bool { return !frozen(name) }) {
			changed := Changed(t, k.make(t, 1), set, o)
			require.NotEmpty(t, changed, pattern)
			require.False(t, slices.ContainsFunc(changed, frozen), "%s is frozen, and %v changed", pattern, changed)
		}
	}

	scope, _, _ := strings.Cut(learning[0], "/")
	for pattern, want := range map[string]string{"nothing": "matches no scope", "*": "leaves nothing to train"} {
		o.Freeze = []string{pattern}
		_, err := k.make(t, 1).Fit(t.Context(), set, o)
		require.ErrorContains(t, err, want)
		require.ErrorContains(t, err, scope)
	}
}

// Adapted requires each parameter of a model to be that of a new one if it is to start afresh, and otherwise that of the old one.
func Adapted(t *testing.T, m, old, fresh Model, afresh func(name string) bool) {
	t.Helper()
	for _, p := range m.Params().Params() {
		want, ok := old.Params().Lookup(p.Name)
		if !ok || afresh(p.Name) {
			want, _ = fresh.Params().Lookup(p.Name)
		}
		require.Equal(t, want, p)
	}
}
