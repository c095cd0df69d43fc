import { count } from "drizzle-orm";
import { Gauge, Registry } from "prom-client";
import { STATUSES } from "../../model/drift/status.ts";
import { SEVERITIES } from "../../replay/policy.ts";
import type { Caller } from "../access/caller.ts";
import type { Core } from "../core.ts";
import { visibleStacks } from "../history/queries/stacks.ts";
import { gravest } from "./presenter.ts";
import { summariesOf } from "./report/report.ts";
import { driftOutbox } from "./tables.ts";
import { track } from "./tracking.ts";

/** Read from the log at each scrape, so that every node gives the same figures and a restart resets none. */
export async function driftMetrics(core: Core, caller: Caller): Promise<Registry> {
  const registry = new Registry();
  const gauge = (name: string, help: string, ...labelNames: string[]): Gauge =>
    new Gauge({ name: `statetape_drift_${name}`, help, labelNames, registers: [registry] });
  const status = gauge("status", "1 for the stack's present status", "stack", "status");
  const findings = gauge(
    "open_findings",
    "Open findings, by the severity of the policies that they break",
    "stack",
    "severity",
  );
  const unchecked = gauge("unchecked_resources", "Resources that the last check could not read", "stack");
  const age = gauge("last_good_check_age_seconds", "Time since every resource was last read; +Inf if never", "stack");
  const last = gauge("last_check_timestamp_seconds", "When the last check looked or failed", "stack");
  const pending = gauge("pending_messages", "Notifications that are still to be delivered", "channel");

  for (const summary of await summariesOf(core, caller, visibleStacks(core.history, caller))) {
    const { stack, time, lastGood } = summary;
    const open = [...(await track(core, stack)).open.values()].map((finding) => gravest([finding]) ?? "none");
    for (const each of STATUSES) status.set({ stack, status: each }, Number(each === summary.status));
    for (const severity of ["none", ...SEVERITIES])
      findings.set({ stack, severity }, open.filter((each) => each === severity).length);
    unchecked.set({ stack }, summary.counts.unchecked);
    age.set({ stack }, lastGood ? (core.now() - Date.parse(lastGood)) / 1000 : Infinity);
    if (time) last.set({ stack }, Date.parse(time) / 1000);
  }
  const queues = core.db
    .select({ channel: driftOutbox.channel, size: count() })
    .from(driftOutbox)
    .groupBy(driftOutbox.channel);
  for (const { channel, size } of queues.all()) pending.set({ channel }, size);
  return registry;
}
