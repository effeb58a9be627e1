// Package harness runs kubechurn scenarios from Go: against a controller that a subject file describes, or against
// a function in this process. Package scenarios has the built-in suite.
//
// [Start] an environment, get a subject from [LoadSubject] and a scenario from [LoadScenario] or scenarios.Named, and
// pass both to [Environment.Run]. Assert on the [Result] yourself, or with the Gomega matchers [Pass] and [Violate], which
// print the evidence. Set [Options.Out] to keep reports, logs and replay files.
//
// An environment runs one scenario at a time. Under ginkgo -p, start it in BeforeSuite so that each process has its own,
// and give each its own Out.
//
// # Scenarios and probes in Go
//
// [NewScenario] builds a scenario from steps. A [Step] has the keys of a step in a scenario file, and [Do] makes a step of a
// function. A failed assertion in that function counts as an error. The function runs again whenever the scenario does,
// as in the longer run that confirms a leak. A scenario with a function has no replay file.
//
// [Subject.WithProbe] adds a probe whose result a function looks for, such as a row in a database. Such a probe makes no
// promise about goneAfter, updates or damage. [Subject.WithPodHandler] gives the fake Pods answers of your own.
//
// # In process
//
// [Subject.InProcess] runs a function in place of the subject's processes, so the subject file needs no processes. The
// function is called again for each scenario and each restart, so it must not register anything global twice. With
// controller-runtime, set SkipNameValidation. One copy runs, whatever replicas says.
//
// With a workload, [Args] includes the container's arguments, with the real paths of its volumes, and its webhooks are
// called. The function gets none of the container's environment, so its certificate's folder must be among the arguments.
//
// The function may load a kubeconfig in the usual way. While a scenario runs, KUBECONFIG, ~/.kube/config and
// controller-runtime's --kubeconfig lead to the fault proxy for the whole test binary, and the in-cluster variables are
// unset. For that, HOME is a folder of links to everything in your home but .kube. If two environments run functions at
// once, such loading fails, and each must use the config that it is given. The function still sees your other
// variables, and any service account token that is mounted for the test.
//
// Some things differ from a child process:
//
//   - The function's goroutines are told from the test's by a profiler label that they inherit. Those that a timer
//     starts have no label, and go unseen.
//   - goleak runs when five or more memberships have ended and no tenant is left. No stack may then have gained a
//     goroutine for each. It runs again after the function returns, when nothing may be left.
//   - Descriptors and memory are not checked, since they cannot be told from the harness's.
//   - kill, restart and stop cancel the context, so the controller gets to clean up. If the function has not returned
//     after 65 s, the scenario ends, and Run refuses the subject until it has.
//   - A panic in another goroutine, or a data race, fails the test binary itself.
//
// # Watchdogs
//
// Each child process runs under a watchdog, which is your test binary started again. The init functions of packages
// that Go initialises before kubechurn's run there too. TestMain and the tests do not.
package harness
