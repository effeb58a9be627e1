package check

import (
	"fmt"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/threshold"
)

// This file has the help on rules that several checks share. Each is printed with every check that names it.

var everyScenario = section{"How a scenario is judged", []string{
	"You need not ask for a check. All of them judge every scenario, from its history of steps, requests, faults and " +
		"samples.",
	"However the steps end, the harness heals every fault and starts what is stopped. It waits for every member to be " +
		"served and every other namespace to be released. It then judges the history while the subject still runs.",
	"Only the namespaces that the scenario made are judged. A helper process only has to stay up.",
	"A pass speaks only for the checks that had something to judge. report.json lists the others under notChecked for " +
		"each scenario, and the summary counts them for the run.",
}}

var verdicts = section{"Verdicts", []string{
	"fail (exit status 1): a check found a violation that no waiver covers. This outranks the other verdicts.",
	"inconclusive (3): evidence is missing. A fault was armed and never fired, a step could not be carried out, a " +
		"pprof or metrics URL gave nothing to judge, or the subject no longer serves anyone.",
	"skipped (3 if the scenario was asked for by name): the scenario does not apply to the subject, or could not test " +
		"it in this run.",
	"pass (0): the steps ran to the end, each fault fired each time that it was armed, the subject was alive at the " +
		"end, and no violation remains. A run in which nothing passed never exits 0.",
}}

var preflightRule = section{"the preflight", []string{
	"The preflight runs once, before the scenarios. If it fails, the run ends with status 3.",
	"No probe may hold while only helpers run. One tenant must be served twice without faults. The subject must send " +
		"the API server a request about some object. Replicas must not share an identity in a Lease.",
	"At least one probe must not hold before the tenant exists. One that does hold gets a note.",
	"If only some probes are served, each of the others is a not-served finding of a scenario named preflight. The " +
		"run goes on without those probes, and skips the scenarios that name one. Only a waiver with a finding, probe or " +
		"scenarios key covers such a finding.",
}}

var triggerRule = section{"triggers", []string{
	"A trigger is what led to a violation: an update, damage, a tenant's return, a watch gap, a restart, an old view, " +
		"an expired token, the kind of fault that hit, or a failed request that never got through.",
	fmt.Sprintf("A write that failed fewer than %v times counts as given up at once. That is another trigger than a write that "+
		"was given up after several attempts.", minRetryAttempts),
}}

var releaseDeadlineRule = section{"the release deadline", []string{
	"The subject gets timeouts.released from the end of a leave or a deletion. It cannot react to what it cannot see, " +
		"so faults move the start of that time, by timeouts.served at most.",
	"If a fault hit a write in the tenant, or any request outside the scenario's namespaces, the time starts at the " +
		"next real answer to that process's request of the same kind.",
	"If a fault hit a read in the tenant, the time starts at the last hit, because such a read need not be retried " +
		"after the leave.",
	"If a watch stalled, the time starts at the heal. A fault that hit only another tenant moves nothing.",
	"If the process was killed or stopped, or exited with an excuse, the time starts when it is ready again and, if " +
		"it led, some replica has taken the Lease.",
	"A restarted process may wait for a lock that is no Lease, such as a ConfigMap or kopf's peering. The harness " +
		"takes for such a lock an object outside the tenants that the earlier process wrote before any work. If the new " +
		"process turns to that object, the time starts when it works again.",
	"\"expect: {released: NS, within: 3s}\" sets a fixed deadline, which faults do not move.",
}}

var silenceRule = section{"silence", []string{
	"A subject that gets no events, or is frozen, also ignores former tenants. So the harness starts to count silence " +
		"only when the watches that faults have cut are back and the held requests are answered. It starts again if a " +
		"fault hits meanwhile. The \"for\" of an object, absent or http expectation starts at the same point, unless a " +
		"fault is active.",
	"A cut watch that the subject had before any tenant joined is waited for up to timeouts.served. If it does not " +
		"come back, no silence counts.",
	fmt.Sprintf("A cut watch that the subject opened later, perhaps for one tenant, is waited for up to timeouts.released. One "+
		"that is in the former tenant or names a tenant, or of which an identical one is back, gets %v. Both times grow "+
		"after repeated refusals, to allow for the back-off.", threshold.WatchRetryGrace),
	"Silence does not count during a fault that only a heal ends, or before the running processes have served anyone, " +
		"as at start-up or while they wait for a Lease. The harness then tries again at the end.",
	"After a silence the subject must still be alive, so every member gets fresh work at the end and before a restart " +
		"or stop step. If there is no member, or an old result would satisfy some probe, the namespace kubechurn-witness " +
		"joins for that.",
	"The scenario is inconclusive if the witness is not served, or if a signal has stopped a process (seen on Linux " +
		"only).",
}}

var samplesRule = section{"samples", []string{
	"The harness samples each process at the start, after each served or released step and after each cycle of a " +
		"repeat, but not inside parallel.",
	fmt.Sprintf("It first closes idle connections, except where a process has at most three over HTTP/2. It then measures until "+
		"two readings agree, for at most %v.", threshold.SampleRetryTime),
	"Samples are compared only between two restarts of a process and under equal load: as many members, rounds of " +
		"work, applied objects and active faults.",
	"Only a settled sample can fail. One is taken at the end of a repeat, before a restart or stop step, and at the " +
		"end of the scenario.",
	fmt.Sprintf("If a settled sample shows growth, the subject gets until the release deadline to drain. It gets up to %v more "+
		"while a client-go reflector sleeps in its back-off.", reflectorBackOffCap),
}}

var growthRule = section{"growth", []string{
	"What has leaked never goes away, so a count is judged by its low points, and peaks are ignored. It is a leak if " +
		"the low points keep rising to the end.",
	fmt.Sprintf("A leak takes at least %v samples. With fewer, the check is listed as not checked.", history.MinSamples),
	fmt.Sprintf("The low points must rise at least %v times, and once for every %v samples, though %v rises are always enough. "+
		"One rise must be in the last third of the samples.", history.MinSamples-1, samplesPerRise, alwaysEnoughRises),
	"\"0 1 2 3 4 5 6 7 8\" and \"0 0 1 1 2 2 3 3 4\" are leaks. \"0 2 2 2 2 2 2 2 2\" is one-time growth, \"0 1 2 3 4 5 5 5 " +
		"5\" is a bounded pool, and \"2 5 3 9 2 7 3 8 4\" is noise.",
}}

var longerRunRule = section{"the longer run", []string{
	fmt.Sprintf("A pool that is still filling looks like a leak, so a scenario that shows growth is run again. Each top-level "+
		"repeat of %v or more cycles is raised to %v, or doubled if that is more. That run decides about the growth, and "+
		"a note says so.", history.MinSamples-1, history.LongRun),
	fmt.Sprintf("In %v cycles, a pool that gains one entry a cycle passes if it holds no more than %v. For a larger pool, write a "+
		"scenario with more cycles, or waive it with \"match\".", history.LongRun, history.LongRun*2/3),
	"Growth in a goroutine dump is first compared with a run of two cycles. What that has too was started once, and needs no longer run.",
	"A repeat that adds or takes away members or lasting faults from cycle to cycle keeps its count.",
	fmt.Sprintf("There is no longer run if the growth already spans %v cycles, a waiver would cover it, the steps were cut short, "+
		"or the longer run of another scenario has shown the same finding.", history.LongRun),
	"The first run stands if the longer one is inconclusive or skipped, could not judge the check, or has under half " +
		"as many fault hits a cycle.",
	"Where the first run stands, growth in the samples is a violation. Growth in memory or in a goroutine dump is " +
		"listed as not checked.",
}}

var endpointsRule = section{"endpoints", []string{
	"The scenario is inconclusive, and names the URL, if the pprof or metrics URL of a process cannot be read.",
	"So it is if metrics has no series, neither at the end nor in the preflight, while a tenant was served.",
	"So it is on Linux if the URL is on loopback, and neither the process nor a descendant listens there. A helper " +
		"may answer for metrics, and may relay pprof if /debug/pprof/cmdline comes through.",
}}

var pausesRule = section{"pauses", []string{
	fmt.Sprintf("If kubechurn itself is stopped for %v or more, as by Ctrl-Z or a sleeping machine, whatever is found afterwards "+
		"makes the scenario inconclusive. Only a panic or a data race still fails it.", threshold.ShortestPause),
	fmt.Sprintf("On Linux, a second counts as starved if a child process of the subject, the API server or etcd lost %v%% of it "+
		"waiting for a processor. A deadline that is missed in a step of which half was starved, up to the last %v, makes the "+
		"scenario inconclusive. A subject that sits idle is never starved.", 100*threshold.StarvedShare, starvedJustBefore),
}}
