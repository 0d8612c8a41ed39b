// Package health holds the one set of rules that say whether a box is well.
// The checks only read; none of them changes anything.
//
// Examine returns every result, for "launchpad doctor". Concerns returns the
// results that need attention, for the console's Overview, "launchpad status"
// and the alerts.
//
// To add a check, write a function that returns its results, and give it a line in checks.
package health

import (
	"context"
	"time"

	"launchpad/engine"
	"launchpad/gpu"
	"launchpad/gpu/energy"
	"launchpad/internal/access"
	"launchpad/internal/app/config"
	"launchpad/internal/ops/capacity"
	"launchpad/internal/ops/incident"
	"launchpad/internal/provider"
	"launchpad/internal/route"
	"launchpad/internal/store/backup"
	"launchpad/meter"
	"launchpad/quota"
)

// checks lists every check, in the order of the doctor's report.
var checks = []check{
	{name: "config", run: checkConfig},
	{name: "daemon", run: checkDaemon},
	{name: "port", run: checkPort},
	{name: "tls", run: checkTLS},
	{name: "driver", run: checkGPUs},
	{name: "prerequisites", run: checkPrerequisites, doctorOnly: true},
	{name: engineCheck, run: checkModels},
	{name: "incidents", run: checkOutages},
	{name: "routes", run: checkDeadRoutes},
	{name: "routes", run: checkStrandedClients},
	{name: "cache", run: checkCacheReporting, doctorOnly: true},
	{name: "provider", run: checkProviders},
	{name: "disk", run: checkDisk},
	{name: "store", run: checkStore},
	{name: "backups", run: checkBackups},
	{name: "clock", run: checkClock},
	{name: "requests", run: checkFailedRequests},
	{name: "capacity", run: checkCapacity},
	{name: "traces", run: checkTraces},
	{name: "prices", run: checkPrices},
	{name: "routes", run: checkRoutePrices},
	{name: "limits", run: checkLimits},
}

const engineCheck = "engine"

type check struct {
	// name is public: it is in the doctor's report, the admin API and the alerts.
	name string
	run  func(context.Context, Box) []result
	// doctorOnly keeps Concerns, which runs every few seconds, from running a costly check.
	doctorOnly bool
}

// result is one thing that a check found.
type result struct {
	// grade is what the doctor reports. Only Fail makes it exit with 1.
	grade Grade
	// severity makes the result a concern. If it is empty, only the doctor shows the result.
	severity Severity
	// subject and text make one sentence, such as "GPU 1" and "cannot be read".
	// The subject of a critical result must not change while the fault lasts, or it raises a second alert.
	subject, text string
	// fix says what to do. Every result that warns or fails has one.
	fix string
	// page is the console's page on which the fault is dealt with, if there is one.
	page string
}

// passed returns the results of a check that found nothing wrong.
func passed(subject, text string) []result {
	return []result{{grade: OK, subject: subject, text: text}}
}

// skipped returns the results of a check that had nothing to look at.
func skipped(subject, text string) []result {
	return []result{{grade: Skip, subject: subject, text: text}}
}

// Box is what the checks look at.
type Box struct {
	Config *config.Config
	GPUs   gpu.Snapshot
	Now    time.Time
	// Daemon is nil while the daemon is stopped.
	Daemon *Daemon
}

// Daemon is what only the running daemon knows. The daemon runs the checks
// itself, so that they see the box from inside its sandbox.
type Daemon struct {
	Address   string
	Models    []engine.Status
	Providers []provider.Provider
	// Unpriced lists the models without a price that an alias, a tier map or automatic routing leads to.
	Unpriced  []route.Destination
	Overloads []capacity.Overload
	// TraceErr says why spans are not exported, though they were asked for.
	TraceErr error
	// GPUFaults lists the newest first.
	GPUFaults []energy.XidTally
	Ledger    *meter.Ledger
	Enforcer  *quota.Enforcer
	Backups   *backup.Manager
	Router    *route.Router
	Directory *access.Directory
	Incidents *incident.History
}
