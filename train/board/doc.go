// Package board logs scalars and pictures for TensorBoard.
//
//	log, err := board.Open("runs/first/mine", 0)
//	err = log.Scalar("error/test", step, 1.7)
//	err = log.Picture("reconstructions", step, img)
//	err = log.Close()
//
// Then run `tensorboard --logdir runs`. Each folder is one of TensorBoard's
// runs, and takes one [Log] at a time. To log the epochs of a training run, set
// the option TensorBoard of package train.
//
// Every point goes to the file at once, so a process that is killed loses none.
package board
