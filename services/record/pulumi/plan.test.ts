import { describe, expect, test } from "vitest";
import { countChanges } from "../../../model/plan.ts";
import { UNKNOWN } from "../../../model/value.ts";
import { eventLog, exportOf, resource, step, urn } from "../../../test/pulumi/states.ts";
import { readPlan, readTranscript } from "../files.ts";
import { parseCommand } from "./command.ts";
import { readPulumiObservation } from "./observer.ts";
import { UNKNOWN_TEXT } from "./values.ts";

const bytes = (file) => Buffer.from(typeof file === "string" ? file : JSON.stringify(file, null, 4));
const planning = { planning: true };
const root = resource("shop-dev", {}, { type: "pulumi:pulumi:Stack", custom: false });
const stored = resource(
  "a",
  { acl: "private", arn: "arn:a", policy: "p" },
  { inputs: { acl: "private", policy: "p" } },
);
const wanted = {
  ...resource(
    "a",
    {},
    { inputs: { acl: "public-read", region: UNKNOWN_TEXT, forceDestroy: false, __defaults: ["forceDestroy"] } },
  ),
  id: "",
};

describe("a preview", () => {
  test.each([
    ["an event log", eventLog([step("update", stored, wanted, planning)])],
    ["--json", { steps: [{ op: "update", urn: stored.urn, oldState: stored, newState: wanted }], changeSummary: {} }],
  ])("as %s lays the new inputs over what is there", (_, file) => {
    const [change] = readPlan(bytes(file)).changes;
    expect(change.after.attributes).toEqual({
      id: "id-a",
      arn: "arn:a",
      acl: "public-read",
      region: UNKNOWN,
      forceDestroy: false,
    });
    expect(change.declared).toEqual(["acl", "region"]);
  });

  test("counts a replacement once, and gives it an unknown id", () => {
    const old = { ...stored, delete: true };
    const steps = [
      ["create-replacement", stored, wanted],
      ["replace", old, wanted],
      ["delete-replaced", old, null],
    ];
    const plan = readPlan(bytes(eventLog(steps.map((each) => step(...each, planning)))));
    expect(countChanges(plan)).toEqual({ create: 0, update: 0, delete: 0, replace: 1 });
    expect(plan.changes).toMatchObject([{ deposed: undefined, after: { attributes: { id: UNKNOWN } } }]);
  });

  test("shows an alias as a move", () => {
    const { changes } = readPlan(bytes(eventLog([step("same", stored, resource("b"), planning)])));
    expect(changes).toMatchObject([{ action: "move", address: urn("b"), movedFrom: urn("a") }]);
  });

  test("that failed or was cut short proves nothing", () => {
    const failure = { diagnosticEvent: { severity: "error", message: "CANARY" } };
    for (const file of [
      eventLog([failure]),
      eventLog([], { summary: null }),
      { diagnostics: [{ severity: "error" }] },
    ]) {
      expect(readPlan(bytes(file)).errored).toBe(true);
    }
    expect(JSON.stringify(readTranscript(bytes(eventLog([failure]))))).not.toContain("CANARY");
  });

  test("is not a state, or two runs", () => {
    expect(() => readPlan(bytes(exportOf([])))).toThrow("it is a state, not a plan");
    expect(() => readPlan(bytes(eventLog([]) + eventLog([])))).toThrow("line 3: it holds more than one run");
  });
});

test("the preview that `up --json` prints first is passed over", () => {
  const file = `${bytes({ steps: [], changeSummary: {} })}\n${eventLog([step("create", null, stored)])}`;
  expect(readTranscript(bytes(file))).toMatchObject({ outcome: "succeeded", steps: { length: 3 } });
});

describe("an observation", () => {
  const refreshStep = { op: "refresh", urn: stored.urn, oldState: stored, newState: stored };

  test("sees an output that has gone, though the inputs still have it", () => {
    const after = { ...stored, outputs: { acl: "private", arn: "arn:a" } };
    const { readings, failure } = readPulumiObservation(
      bytes(eventLog([step("refresh", stored, after, { ends: "same" })])),
    );
    expect([readings[0].observed.attributes.policy, failure]).toEqual([undefined, undefined]);
  });

  test("takes the verdicts of a refresh from --json, where it has them", () => {
    const gone = {
      steps: [refreshStep, { op: "delete", urn: stored.urn, oldState: stored }],
      changeSummary: { delete: 1 },
    };
    expect(readPulumiObservation(bytes(gone))).toMatchObject({
      readings: [{ observed: undefined }],
      failure: undefined,
    });
    expect(readPulumiObservation(bytes({ ...gone, steps: [refreshStep] })).failure).toContain("--event-log");
  });

  test("is never clean for what was not refreshed", () => {
    const program = [step("same", root, root, planning), step("same", resource("b"), resource("b"), planning)];
    expect(readPulumiObservation(bytes(eventLog(program))).failure).toBe("the run did not refresh");
    const targeted = eventLog([step("refresh", stored, stored, planning), ...program]);
    expect(readPulumiObservation(bytes(targeted)).unchecked).toMatchObject([{ address: urn("b") }]);
  });
});

describe("a command", () => {
  const parse = (line) => parseCommand(line.split(" "), {});

  test("that only asks for help is no run", () => {
    for (const line of ["up --help", "destroy -yh"]) expect(() => parse(line)).toThrow("for help");
  });

  test("previews and updates with the user's flags, and refreshes in both", () => {
    expect(parse("-C up up -ys dev -m -y --continue-on-error --event-log=mine")).toEqual({
      operation: "up",
      preview: "preview --refresh -C up -s dev -m -y".split(" "),
      apply: "up --yes --skip-preview --refresh -C up -s dev -m -y --continue-on-error".split(" "),
      confirmed: true,
      interactive: true,
      folder: "up",
      location: "-C up -s dev".split(" "),
      eventLog: "mine",
    });
  });

  test("keeps the user's choices", () => {
    expect(parse("up --refresh=false --yes=false")).toMatchObject({
      preview: ["preview", "--refresh=false"],
      confirmed: false,
    });
    expect(parse("destroy --preview-only")).toMatchObject({
      preview: ["destroy", "--preview-only", "--refresh"],
      apply: undefined,
    });
    expect(parse("refresh").apply).toEqual(["refresh", "--yes", "--skip-preview"]);
    expect(() => parse("stack ls")).toThrow("only pulumi up, preview, refresh and destroy");
  });
});
