package nn_test

import (
	"errors"
	"math"
	"reflect"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/x/apcn/internal/optest"
	"github.com/x/apcn/nn"
	"github.com/x/apcn/vm"
)

func TestMistakesAreNamed(t *testing.T) {
	var s *nn.Scope
	in := func(sh ...int) node { return s.Constant(sh) }
	for _, c := range []struct {
		want  string
		build func() node
	}{
		{"Add: b has shape (3, 2), want (2, 3)", func() node { return s.Add(in(2, 3), in(3, 2)) }},
		{"Mul: b has shape (3), want (3, 1)", func() node { return s.Mul(in(3, 1), in(3)) }},
		{"b has shape (2, 4), want (2, 3)", func() node { return s.SquaredError(in(2, 3), in(2, 4)) }},
		{"SquaredError: a has shape (), which has no axis -1", func() node { return s.SquaredError(in(), in()) }},
		{"Tanh: x is nil", func() node { return s.Tanh(nil) }},
		{"Exp: x holds float64, want float32", func() node { return s.Exp(gorgonia.NewScalar(s.Graph(), tensor.Float64)) }},
		{"Exp: x is in no graph", func() node { return s.Exp(gorgonia.NewConstant(float32(1))) }},
		{"another graph", func() node { return s.Exp(nn.NewStore(1).Bind(nil).Scalar(1)) }},
		{"same graph", func() node { return s.Add(in(), nn.NewStore(1).Bind(nil).Scalar(1)) }},
		{"LeakyReLU: slope is -1", func() node { return s.LeakyReLU(in(2), -1) }},
		{"LeakyReLU: slope is NaN", func() node { return s.LeakyReLU(in(2), math.NaN()) }},
		{"LeakyReLU: slope is +Inf", func() node { return s.LeakyReLU(in(2), math.Inf(1)) }},
		{"Sum: x has shape (2, 3), which has no axis 2", func() node { return s.Mean(in(2, 3), 2) }},
		{"Softmax: x has shape (2, 3), which has no axis -3", func() node { return s.Softmax(in(2, 3), -3) }},
		{"Normalise: x has shape ()", func() node { return s.Normalise(in()) }},
		{"Flatten: x has shape ()", func() node { return s.Flatten(in()) }},
		{"Reshape: x has shape (2, 3), which does not fit (4, any)", func() node { return s.Reshape(in(2, 3), 4, nn.Any) }},
		{"does not fit (any, any, 6)", func() node { return s.Reshape(in(2, 3), nn.Any, nn.Any, 6) }},
		{"does not fit (0, any)", func() node { return s.Reshape(in(2, 3), 0, nn.Any) }},
		{"does not fit (-2, -3)", func() node { return s.Reshape(in(2, 3), -2, -3) }},
		{"Slice: x has shape (2, 3), whose axis 1 has no range [1:4]", func() node { return s.Slice(in(2, 3), -1, 1, 4) }},
		{"has no range [1:1]", func() node { return s.Slice(in(2, 3), 0, 1, 1) }},
		{"Concat: input 1 has shape (3, 3), want (2, any)", func() node { return s.Concat(1, in(2, 3), in(3, 3)) }},
		{"Concat: there are no inputs", func() node { return s.Concat(0) }},
		{"Stack: step 1 has shape (2, 4), want (2, 3)", func() node { return s.Stack(in(2, 3), in(2, 4)) }},
		{"Stack: there are no steps", func() node { return s.Stack() }},
		{"Broadcast: x has shape (3), which does not repeat to (2, 3)", func() node { return s.Broadcast(in(3), 2, 3) }},
		{"Broadcast has shape (1048576, 1048576), more than the limit", func() node { return s.Broadcast(in(), 1<<20, 1<<20) }},
		{"CrossEntropy: labels has shape (4, 10), want (4)", func() node { return s.CrossEntropy(in(4, 10), in(4, 10)) }},
		{"Dense: weights has shape (4, 2), want (5, any)", func() node { return s.Linear(in(4, 2), nil, in(1, 3), in(1, 2)) }},
		{"Dense: bias has shape (1, 2), want (2)", func() node { return s.Linear(in(3, 2), in(1, 2), in(1, 3)) }},
		{"fc: Dense: Units is [0]", func() node { return nn.Dense{}.Apply(s.Sub("fc"), in(1, 3)) }},
		{"Dense: there are no inputs", func() node { return nn.Dense{Units: 1}.Apply(s) }},
		{"parameter w would start with the value NaN", func() node { return nn.Dense{Units: 1, Gain: math.NaN()}.Apply(s, in(1, 3)) }},
		{"parameter w has shape (3, 1073741824), more than the limit", func() node { return nn.Dense{Units: 1 << 30}.Apply(s, in(1, 3)) }},
		{"parameter w has shape (3, 2), but this use needs (2, 2)", func() node {
			return nn.Dense{Units: 2}.Apply(s, nn.Dense{Units: 2}.Apply(s, in(1, 3)))
		}},
		{"MLP: Units is empty", func() node { return nn.MLP{}.Apply(s, in(1, 3)) }},
		{"m/1: Dense: Units is [-2]", func() node { return nn.MLP{Units: []int{2, -2, 2}}.Apply(s.Sub("m"), in(1, 3)) }},
		{"Conv: images has shape (5, 5), want (any, any, any, any)", func() node { return nn.Conv{Filters: 1, Size: 1}.Apply(s, in(5, 5)) }},
		{"filters has shape (3, 3, 2, 4), want (3, 3, 1, 4)", func() node { return s.Convolve(in(1, 5, 5, 1), in(3, 3, 2, 4), nil, 1, 0) }},
		{"MaxPool: images has shape (1, 2, 2, 1), too small for a window of (3, 3)", func() node { return nn.MaxPool{Size: 3}.Apply(s, in(1, 2, 2, 1)) }},
		{"Normal is [2 0]", func() node { return s.Normal(2, 0) }},
		{"Uniform has shape (1048576, 1048576), more than the limit", func() node { return s.Uniform(1<<20, 1<<20) }},
		{"input x is [-1 3]", func() node { return s.Input("x", nn.Any, 3).Node }},
		{"the name x is taken", func() node { return s.Add(s.Input("x", 1).Node, s.Param("x", nil, 1)) }},
		{"already has an input called x", func() node {
			gorgonia.NewScalar(s.Graph(), tensor.Float32, gorgonia.WithName("x"))
			return s.Input("x").Node
		}},
		{"Constant: 4 values do not repeat to the shape (2, 3)", func() node { return s.Constant(shape{2, 3}, 1, 2, 3, 4) }},
		{"Inner dimensions", func() node { return s.Check(gorgonia.Mul(in(2, 3), in(2, 3))) }},
		{"without a cause", func() node { return s.Fail(nil) }},
	} {
		t.Run(c.want, func(t *testing.T) {
			s = nn.NewStore(1).Bind(nil)
			n := c.build()
			require.NotNil(t, n)
			require.ErrorContains(t, s.Err(), c.want)
			_, err := s.Grad(s.Sum(n))
			require.ErrorContains(t, err, c.want)
			_, err = vm.New(s.Graph())
			require.ErrorContains(t, err, c.want)
		})
	}
}

func TestTheTapeMachineReportsAMistake(t *testing.T) {
	s := nn.NewStore(1).Bind(nil)
	s.Tanh(s.Exp(nil))
	require.ErrorContains(t, gorgonia.NewTapeMachine(s.Graph()).RunAll(), "Exp: x is nil")
}

func TestGradErrors(t *testing.T) {
	s := nn.NewStore(1).Bind(nil)
	w := s.Param("w", nil, 2)
	_, err := s.Grad(s.Sum(s.Stop(w)))
	require.ErrorContains(t, err, "the loss depends on no parameter")
	_, err = s.Grad(w)
	require.ErrorContains(t, err, "loss has shape (2), want ()")
}

func TestLabelsOutsideTheClasses(t *testing.T) {
	s := nn.NewStore(1).Bind(nil)
	labels := s.Input("labels", 2)
	s.CrossEntropy(s.Constant(shape{2, 3}), labels.Node)
	m, err := vm.New(s.Graph())
	require.NoError(t, err)
	for _, labels.Data[1] = range []float32{3, -1, 0.5, float32(math.NaN())} {
		require.ErrorContains(t, m.RunAll(), "is not one of the classes 0 to 2")
	}
	labels.Data[1] = 2
	require.NoError(t, m.RunAll())
}

// TestNoBuilderPanics calls every builder with each mixture of good and bad arguments, on a new
// scope and on one that has failed. A graph that is accepted must run.
func TestNoBuilderPanics(t *testing.T) {
	builders := map[string]reflect.Value{
		"Dense": reflect.ValueOf(func(s *nn.Scope, units int, x ...node) node { return nn.Dense{Units: units}.Apply(s, x...) }),
		"MLP":   reflect.ValueOf(func(s *nn.Scope, x node, units ...int) node { return nn.MLP{Units: units}.Apply(s, x) }),
		"Conv":  reflect.ValueOf(func(s *nn.Scope, x node, n, size int) node { return nn.Conv{Filters: n, Size: size}.Apply(s, x) }),
		"MaxPool": reflect.ValueOf(func(s *nn.Scope, x node, size, pad int) node {
			return nn.MaxPool{Size: size, Pad: pad}.Apply(s, x)
		}),
	}
	for m := range reflect.TypeFor[*nn.Scope]().Methods() {
		if m.Type.NumOut() == 1 && m.Type.Out(0) == reflect.TypeFor[node]() {
			builders[m.Name] = m.Func
		}
	}
	first := errors.New("the first error")
	for builder, f := range builders {
		types := f.Type()
		var params []reflect.Type
		for i := 1; i < types.NumIn(); i++ {
			params = append(params, types.In(i))
		}
		if last := len(params) - 1; types.IsVariadic() {
			params = append(params[:last], params[last].Elem(), params[last].Elem())
		}
		counts := shape{2}
		for _, p := range params {
			counts = append(counts, max(1, len(choices[p])))
		}
		for at := range optest.Indices(counts) {
			s := nn.NewStore(1).Bind(nil)
			args := []reflect.Value{reflect.ValueOf(s)}
			for i, p := range params {
				args = append(args, reflect.Zero(p))
				if choices[p] != nil {
					args[i+1] = reflect.ValueOf(choices[p][at[i+1]](s))
				}
			}
			if at[0] == 1 {
				s.Fail(first)
			}
			require.NotPanics(t, func() {
				assert.False(t, f.Call(args)[0].IsNil())
				if s.Err() == nil {
					eval(t, s, nil)
				}
			}, "%s with the choices %v", builder, at)
			if at[0] == 1 {
				require.Equal(t, first, s.Err())
			}
		}
	}
}

// choices holds the arguments to try for each type. Any other type gets its zero value.
var choices = map[reflect.Type][]func(*nn.Scope) any{
	reflect.TypeFor[node](): {
		func(*nn.Scope) any { return node(nil) },
		func(s *nn.Scope) any { return s.Scalar(0) },
		func(s *nn.Scope) any { return s.Constant(shape{2}) },
		func(s *nn.Scope) any { return s.Constant(shape{2, 2}) },
		func(s *nn.Scope) any { return s.Constant(shape{2, 2, 2, 2}) },
		func(s *nn.Scope) any { return gorgonia.Read(s.Scalar(0), new(gorgonia.Value)) },
	},
	reflect.TypeFor[int](): {func(*nn.Scope) any { return -1 }, func(*nn.Scope) any { return 0 }, func(*nn.Scope) any { return 2 }},
}
