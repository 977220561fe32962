// Package train is the training loop that every model shares: shuffled and
// augmented batches, schedules, validation, progress, a log and checkpoints.
//
//	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
//	defer stop()
//	history, err := train.Run(ctx, learner, data.Train, train.Options{
//		Epochs:     10,
//		BatchSize:  128,
//		Rate:       train.WarmupDecay(1e-3, 0.05),
//		Validation: 0.1,
//		Dir:        "runs/first",
//		Progress:   os.Stderr,
//	})
//
// The ready-made models take the same [Options] in their Fit methods. A model
// of your own implements [Learner].
//
// The order and augmentation of the images depend only on the seed and the
// step, so a run repeats to the bit. After an interrupt or a crash, the same
// call continues from the checkpoint in [Options.Dir] and ends in the same
// state as an undisturbed run.
package train
