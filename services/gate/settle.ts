// After an apply, says what became of the verdicts that its plan left unknown.
import { analyzeHistory } from "../analyzers/analyze.ts";
import type { Client } from "../api/client.ts";
import { plural, table } from "../cli/text.ts";
import { choosePolicies } from "../policies/choose.ts";
import type { Finding } from "../policies/schemas.ts";
import type { GateResult } from "./schemas.ts";
import type { CheckRequest } from "./send.ts";

interface SettleRequest extends Pick<CheckRequest, "policies" | "set"> {
  stack: string;
  deployment: number;
  gate: GateResult;
}

interface Settled extends Pick<Finding, "policy" | "address"> {
  verdict: Finding["verdict"] | "pass";
  message: string;
}

/** Replays the gate's policies on the deployment. The replay is logged, so the answer is too. */
export async function settle(client: Client, request: SettleRequest): Promise<Settled[]> {
  const { stack, deployment, gate, policies: given = [], set } = request;
  const open = gate.findings.filter(({ verdict }) => verdict === "unknown");
  if (open.length === 0) return [];
  const published = gate.policies
    .filter(({ name }) => open.some(({ policy }) => policy === name))
    .map(({ name, version }) => ({ name: version === undefined ? name : `${name}@${version}` }));
  const { policies, analyzers } =
    given.length > 0 ? await choosePolicies(given, { set }) : { policies: published, analyzers: [] };
  const ranges = [{ stack, from: deployment, to: deployment }];
  const analyses = await analyzeHistory(analyzers, client, ranges, { settle: true });
  const report = await client.call("POST /replays", { body: { policies, analyses, ranges, settle: true } });
  return open.map(({ policy, address }) => {
    const own = report.findings.filter((finding) => finding.policy === policy);
    // A doubt about the whole stack can turn out to be a failure anywhere in it.
    const near = own.filter((finding) => finding.address === address || address === "");
    const found = near.find(({ verdict }) => verdict === "fail") ?? near[0] ?? own.find(isBlind);
    const message = found?.latest?.message ?? found?.message ?? "";
    return { policy, address: address || (found?.address ?? ""), verdict: found?.verdict ?? "pass", message };
  });
}

/** A policy that was stopped, or could not read the state, has vouched for nothing. */
function isBlind({ address, verdict }: Finding): boolean {
  return address === "" || verdict === "error";
}

export function settledText(settled: Settled[]): string[] {
  if (settled.length === 0) return [];
  const rest = settled.filter(({ verdict }) => verdict !== "pass");
  const rows = rest.map(({ verdict, policy, address, message }) => [verdict, policy, address, message]);
  return [
    `Of ${plural(settled.length, "verdict")} that the plan left unknown, ${settled.length - rest.length} passed.`,
    ...(rows.length > 0 ? table([["VERDICT", "POLICY", "RESOURCE", "WHY"], ...rows]) : []),
  ];
}
