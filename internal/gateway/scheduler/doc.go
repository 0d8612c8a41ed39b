// Package scheduler decides which of a model's waiting requests run, and on which replica.
//
// An agent's turn repeats nearly all of its last one, and is cheap only while the engine
// still has that context in its cache. Conversations take turns, so a cache that is a little
// too small evicts each one just before it returns. The scheduler keeps as many
// conversations warm as fit, and has the rest wait, for no longer than max_wait.
//
// A turn is warm if a replica still has its context, and otherwise cold.
//
//	cache.go   follows what each engine's cache holds, and reach.go learns how much that is.
//	survey.go  says which idle contexts are worth keeping, and so how much room is left.
//	choose.go  starts warm turns at once, and cold ones when there is room.
//	express.go starts autocomplete ahead of the rest, within a ration.
//	urgent.go  finds the turns that cannot wait for room any longer.
//	places.go  keeps the place of a request that is sent again.
//	flood.go   keeps one client from taking the whole cache.
//	rotate.go  makes room for urgent turns, by holding back the conversations that have had the most.
//	shares.go  counts what each client has had, in the engine time that learn.go fits.
//	handover.go  passes all this on to the next daemon.
//
// Scheduler has no clock and no lock. Queue gives it both. Every time in the package is a
// share of max_wait or is learned, so the same rules suit a slow engine and a fast one.
package scheduler
