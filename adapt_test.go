package apcn_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/x/apcn/internal/model/modeltest"
)

func inTask(name string) bool { return strings.HasPrefix(name, "task/") }

func TestAParserBecomesAClassifier(t *testing.T) {
	set, parser := modeltest.Bars(t, 60), newModel(t, tiny())
	modeltest.Fit(t, parser, set, modeltest.Options(3, 10))
	before := modeltest.Bytes(t, parser)

	m, err := parser.Adapt(classifier())
	require.NoError(t, err)
	modeltest.Adapted(t, m, parser, newModel(t, classifier()), inTask)

	o := modeltest.Options(30, 10)
	o.Freeze = []string{"level*/state"}
	changed := strings.Join(modeltest.Changed(t, m, set, o), " ")
	require.NotRegexp(t, `level\d/state/`, changed)
	require.Contains(t, changed, "level0/action/")
	require.Less(t, modeltest.Score(t, m, set), 20.0, "chance is 67")
	require.Equal(t, before, modeltest.Bytes(t, parser), "the two share no memory")
}

func TestACanvasParserBecomesAClassifier(t *testing.T) {
	set, parser := modeltest.Bars(t, 60), newModel(t, canvas())
	modeltest.Fit(t, parser, set, modeltest.Options(5, 10))
	m, err := parser.Adapt(classifying(canvas()))
	require.NoError(t, err)
	modeltest.Adapted(t, m, parser, newModel(t, classifying(canvas())), inTask)

	o := modeltest.Options(20, 10)
	o.Freeze = []string{"level*/state"}
	require.ElementsMatch(t, []string{"task/0/w", "task/0/b", "task/1/w", "task/1/b"}, modeltest.Changed(t, m, set, o))
	require.Less(t, modeltest.Score(t, m, set), 20.0, "chance is 67")
	require.Equal(t, parse(t, parser, set.Image(0)).Parts[1].Box, parse(t, m, set.Image(0)).Parts[1].Box, "it looks where the parser did")
}

func TestTheHeadStaysOnlyForTheSameClasses(t *testing.T) {
	c := classifier()
	old := newModel(t, c)
	modeltest.Fit(t, old, modeltest.Bars(t, 6), modeltest.Options(2, 6))
	m, err := old.Adapt(c)
	require.NoError(t, err)
	require.Equal(t, modeltest.Bytes(t, old), modeltest.Bytes(t, m))

	c.Classes = []string{"bottom", "middle", "top"}
	m, err = old.Adapt(c)
	require.NoError(t, err)
	modeltest.Adapted(t, m, old, newModel(t, c), inTask)
}

func TestAdaptRefuses(t *testing.T) {
	old, c := newModel(t, tiny()), classifier()
	_, err := old.Adapt(c.RandomBaseline())
	require.ErrorContains(t, err, "nothing carries over")
	c.Classes = c.Classes[:1]
	_, err = old.Adapt(c)
	require.ErrorContains(t, err, "want at least two")
}
