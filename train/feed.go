package train

import (
	"math/rand/v2"

	"github.com/x/apcn/datasets"
)

// feed makes the batch of any step from the seed and the step's number alone,
// so a checkpoint needs to hold neither an order nor a generator.
type feed struct {
	set      *datasets.Set
	size     int // of a full batch
	perEpoch int // batches
	seed     uint64
	augment  Augment

	epoch  int   // the one that order belongs to
	order  []int // of the images
	source rand.PCG
	random *rand.Rand // draws from source
	batch  datasets.Batch
	warper warper
}

func newFeed(set *datasets.Set, o Options) *feed {
	f := &feed{
		set:      set,
		size:     min(o.BatchSize, set.Len()),
		perEpoch: batches(set.Len(), o.BatchSize),
		seed:     o.Seed,
		augment:  o.Augment,
		epoch:    -1,
		order:    make([]int, set.Len()),
	}
	f.random = rand.New(&f.source)
	return f
}

// batches is the number of batches that n > 0 images fill.
func batches(n, size int) int { return (n-1)/size + 1 }

// at returns the batch of a step. It is valid until the next call.
func (f *feed) at(step int) *datasets.Batch {
	if epoch := step / f.perEpoch; epoch != f.epoch {
		f.epoch = epoch
		for i := range f.order {
			f.order[i] = i
		}
		f.reseed(orderStream, epoch)
		f.random.Shuffle(len(f.order), func(i, j int) { f.order[i], f.order[j] = f.order[j], f.order[i] })
	}
	rest := f.order[step%f.perEpoch*f.size:]
	f.set.Fill(&f.batch, rest[:min(f.size, len(rest))])
	if f.augment != (Augment{}) {
		f.reseed(augmentStream, step)
		f.augment.apply(&f.batch, f.random, &f.warper)
	}
	return &f.batch
}

// The independent streams of random numbers that one seed gives.
const (
	orderStream = iota + 1
	augmentStream
)

// reseed moves f.random to the nth sequence of a stream.
func (f *feed) reseed(stream uint64, n int) {
	// PCG takes its seed as its state, so nearby seeds are scrambled first.
	f.source.Seed(f.seed, stream<<56|uint64(n))
	f.source.Seed(f.source.Uint64(), f.source.Uint64())
}
