<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="specimen" tests="4" failures="1" errors="1" skipped="0" time="13.786">
  <testsuite name="specimen" tests="4" failures="1" errors="1" skipped="0" time="13.786">
    <testcase name="lost" classname="kubechurn.specimen" time="7.040">
      <failure message="state-diverged: team-a ends with other objects than it does without faults" type="state-diverged">FAIL lost (7.0s)  lost.yaml&#xA;  state-diverged: team-a ends with other objects than it does without faults&#xA;    serviceaccounts: 5 after faults, 4 without&#xA;  Likely cause: a retried write is not idempotent, or interrupted work is taken for finished.&#xA;  Replay: kubechurn run release/failures/lost.yaml --subject subject.yaml</failure>
      <system-out>Not checked: data-race: manager is not a child process built with -race&#xA;Not checked: fd-leak: growth shows only over 4 or more cycles&#xA;Not checked: goroutine-leak: manager has no pprof in the subject file&#xA;Log of manager: logs/lost.manager.log</system-out>
    </testcase>
    <testcase name="watches-stall" classname="kubechurn.specimen" time="0.671">
      <system-out>Not checked: data-race: manager is not a child process built with -race&#xA;Not checked: fd-leak: growth shows only over 4 or more cycles&#xA;Not checked: goroutine-leak: manager has no pprof in the subject file&#xA;Not checked: state-diverged: it is compared only after a lost response or a kill&#xA;Log of manager: logs/watches-stall.manager.log</system-out>
    </testcase>
    <testcase name="leave-during-gap" classname="kubechurn.specimen" time="2.323">
      <system-out>Not checked: data-race: manager is not a child process built with -race&#xA;Not checked: fd-leak: growth shows only over 4 or more cycles&#xA;Not checked: goroutine-leak: manager has no pprof in the subject file&#xA;Not checked: state-diverged: it is compared only after a lost response or a kill&#xA;Log of manager: logs/leave-during-gap.manager.log</system-out>
    </testcase>
    <testcase name="slow-executor" classname="kubechurn.specimen" time="0.000">
      <error message="it is written for the subject &#34;reference&#34;" type="skipped">SKIP slow-executor (0s)&#xA;  Reason: it is written for the subject &#34;reference&#34;</error>
    </testcase>
    <system-out>Not checked: data-race: manager is not a child process built with -race&#xA;Not checked: fd-leak: growth shows only over 4 or more cycles&#xA;Not checked: goroutine-leak: manager has no pprof in the subject file&#xA;manager ran as cluster admin, so bugs that need RBAC to show stayed hidden: set serviceAccount</system-out>
  </testsuite>
</testsuites>
