// Pulumi's files, in miniature.
import { randomBytes } from "node:crypto";
import { SECRET, SIGNATURE } from "../../services/record/pulumi/values.ts";

export const BUCKET = "aws:s3/bucket:Bucket";
export const urn = (name, type = BUCKET) => `urn:pulumi:dev::shop::${type}::${name}`;

export const resource = (name, outputs = {}, { type = BUCKET, ...more } = {}) => ({
  urn: urn(name, type),
  custom: true,
  id: `id-${name}`,
  type,
  inputs: {},
  outputs,
  ...more,
});

/** Each call gives another ciphertext. */
export const encrypted = (size = 24) => ({
  [SIGNATURE]: SECRET,
  ciphertext: `v1:${randomBytes(12).toString("base64")}:${randomBytes(size).toString("base64")}`,
});
export const plaintext = (value) => ({ [SIGNATURE]: SECRET, plaintext: JSON.stringify(value) });

/** Seconds since the epoch, at an hour of 1 March 2026. */
export const at = (hour) => Date.UTC(2026, 2, 1, hour) / 1000;

const deploymentOf = (resources, hour, more) => ({ manifest: { time: new Date(at(hour) * 1000) }, resources, ...more });

export const exportOf = (resources, hour = 1, more = {}) =>
  JSON.stringify({ version: 3, deployment: deploymentOf(resources, hour, more) }, null, 4);

export const checkpointOf = (resources, hour = 1, more = {}) =>
  JSON.stringify({ version: 3, checkpoint: { stack: "dev", latest: deploymentOf(resources, hour, more) } }, null, 4);

/** The files that a self-managed backend keeps for one operation. */
export function historyOf(resources, hour, record = {}, folder = "shop/dev") {
  const name = `.pulumi/history/${folder}/${folder.split("/").at(-1)}-${at(hour)}000000001`;
  return {
    [`${name}.checkpoint.json`]: checkpointOf(resources, hour),
    [`${name}.checkpoint.json.attrs`]: "{}",
    [`${name}.history.json`]: {
      kind: "update",
      startTime: at(hour) - 60,
      endTime: at(hour),
      result: "succeeded",
      ...record,
    },
  };
}

/** The events of a step. `ends` is the operation that its closing event names, or false if it has none. */
export function step(op, old, next, { ends = op, planning } = {}) {
  const { urn, type } = next ?? old;
  const event = (name, op, side) => ({ [name]: { metadata: { op, urn, type, old, new: side }, planning } });
  const before = op === "refresh" ? old : next && { ...next, id: "", outputs: {} };
  return [event("resourcePreEvent", op, before), ...(ends ? [event("resOutputsEvent", ends, next)] : [])];
}

export function eventLog(steps, { hour = 1, summary = {} } = {}) {
  const events = [{ preludeEvent: { config: {} } }, ...steps.flat(), ...(summary ? [{ summaryEvent: summary }] : [])];
  return events.map((event, sequence) => `${JSON.stringify({ sequence, timestamp: at(hour), ...event })}\n`).join("");
}
