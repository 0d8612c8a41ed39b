// Package engine runs inference engines, and lends them to requests.
//
// A Fleet holds Models. A Model is a name that clients ask for, over one or more
// replicas. A replica keeps one engine alive, and each life of that engine is an
// instance. A request holds a Lease on an instance. A rollout takes a Model from
// one Spec to another.
//
// The packages below this one do not import it, except deploy:
//
//	spec        a model's settings
//	driver      all that differs between kinds of engine
//	process     starting a program, and killing all that it started
//	placement   which GPUs an engine gets
//	weights     finding, fetching and converting weights
//	failure     the kinds of failure
//	enginehttp  the HTTP client that reaches an engine
//	deploy      the stored models and the default, over a Fleet
//
// # One engine's life
//
// Each replica has one goroutine, in supervise.go, which alone starts and stops
// its processes. It launches an engine (launch.go) and waits for it to load
// (load.go). While the engine serves, it is watched for health (health.go), for
// a hang (hang.go), for single stalled requests (stall.go), for its load
// (scrape.go) and for idleness (idle.go). Then it is drained or given up, and
// stopped. After a failure, backoff.go says when to start again.
//
// An engine outlives its daemon. In the next one, adopt.go takes the place of
// the launch. handover.go keeps two daemons from acting on it at once.
//
// # Ownership and lock order
//
// Each type guards its own fields with its own mutex, and no other type reads
// them except through its methods. A method whose name ends in Locked needs its
// receiver's mutex held.
//
//	Fleet.mu     changes to the list of models
//	Model.mu     the model's Spec, its replicas, its rollout, its use, and its waiters
//	rollout.mu   the deployment's progress and its candidates
//	replica.mu   the replica's state and settings, and which instance serves
//	instance.mu  the leases on the engine, their failures, and its metrics
//	Lease.mu     the request in flight
//
// A goroutine may take these only from the top down. The list of draining
// replicas, the orphans, a model's logs and the placement.Allocator each have a mutex under
// which no other is taken.
//
// A lease is given with Model.mu and replica.mu both held. So none is given on
// an instance once its replica has left the model, or has left the ready state.
// A replica that changes its own state lets go of replica.mu, and then wakes
// the model's waiters. When the model changes a replica, the model wakes them.
package engine
