// Package plan turns a graph of kernel calls into a schedule that runs on all cores
// in one block of memory, without allocating.
//
// A [Step] computes its outputs row by row, and a [Builder] collects steps, merging those
// that are equal. [Builder.Compile] then
//
//   - drops the steps that no result needs;
//   - joins the terms of a sum that are products of one kind into one product, so that a weight
//     used at many time steps gets its gradient in one pass;
//   - links steps that need only the same rows of each other into chains. A worker takes a tile
//     of rows through a whole chain, and values that stay inside a chain never leave its cache;
//   - sorts the chains into stages, between which the workers meet.
//
// A step must give the same bits for a row whichever rows are computed with it.
// Then the results do not depend on the number of workers.
package plan
