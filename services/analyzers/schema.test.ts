import { createServer } from "node:http";
import { Ajv2020 } from "ajv/dist/2020.js";
import { expect, it, vi } from "vitest";
import { appWith, brief, example, planOf } from "../../test/analyzers.ts";
import { exampleFolder, folderWith, openApp } from "../../test/harness.ts";
import { choosePolicies } from "../policies/choose.ts";
import { evaluateProposal } from "../policies/evaluate.ts";
import { readPlan } from "../record/files.ts";

const choose = async (policy) =>
  (await choosePolicies([typeof policy === "string" ? policy : folderWith(policy)])).policies;
const replay = async (app, policy) => app.client.call("POST /replays", { body: { policies: await choose(policy) } });
const file = (schema) => ({ "aws_vpc.schema.json": schema });

it("finds the open SSH rule in the example", async () => {
  const app = await openApp();
  await app.import("s", exampleFolder());
  const report = await replay(app, example("schema"));
  expect(brief([report])).toEqual(
    ["debug 3-4", "vendor_support 5-6"].map((rest) => `fail aws_vpc_security_group_ingress_rule.${rest}`),
  );
});

it("gives the verdicts of plain ajv", async () => {
  const schema = {
    $defs: { port: { type: "integer", maximum: 1024 } },
    required: ["tags"],
    properties: {
      tags: { type: ["object", "null"], required: ["Owner"], additionalProperties: { type: "string", minLength: 2 } },
      ports: { type: "array", items: { $ref: "#/$defs/port" }, uniqueItems: true, contains: { const: 443 } },
      block: { enum: [{ a: [1] }, null] },
      mode: {
        oneOf: [
          { type: "string", pattern: "^a" },
          { type: "string", pattern: "b$" },
        ],
      },
    },
  };
  const samples = [
    ...[{}, { tags: null }, { tags: {} }, { tags: { Owner: "x" } }, { tags: { Owner: "xy" } }, { tags: [] }],
    ...[[443], [443, 443], [80], [443, 8080], [443, "80"]].map((ports) => ({ tags: null, ports })),
    ...[{ a: [1] }, { a: [2] }, { a: [1], b: 1 }].map((block) => ({ tags: null, block })),
    ...["a", "ab", "b", "c", 1].map((mode) => ({ tags: null, mode })),
  ];
  const resources = Object.fromEntries(samples.map((attributes, index) => [`aws_vpc.n${index}`, attributes]));
  const isValid = new Ajv2020({ strict: false }).compile(schema);
  const expected = Object.keys(resources).filter((address) => !isValid(resources[address]));
  const found = brief([await replay(await appWith(resources), file(schema))]);
  expect([...new Set(found)]).toEqual(expected.map((address) => `fail ${address} 1-1`).sort());
});

it.each([
  [{ properties: { password: { minLength: 12 } } }, "unknown"],
  [{ properties: { password: { not: { const: "hunter2" } } } }, "unknown"],
  [{ properties: { password: { type: "string" } } }, "unknown"],
  [{ properties: { tags: { const: { Owner: "x" } } } }, "unknown"],
  [{ properties: { key: { type: "string" } } }, "unknown"],
  [{ properties: { key: { not: { const: "default" } } } }, "unknown"],
  [{ anyOf: [{ properties: { key: { const: "x" } } }, { properties: { size: { const: 2 } } }] }, "unknown"],
  [{ properties: { key: { const: "x" }, size: { const: 2 } } }, "fail"],
  [{ required: ["password"], properties: { tags: { type: "object" }, size: { const: 1 } } }, undefined],
])("lets no hidden value decide: %j", async (schema, verdict) => {
  const plan = planOf([
    "aws_vpc.a",
    null,
    { password: "hunter2", size: 1, tags: {} },
    { after_unknown: { key: true, tags: { Owner: true } } },
  ]);
  const resources = readPlan(Buffer.from(JSON.stringify(plan))).changes.map(({ after }) => after);
  const { findings } = await evaluateProposal((await openApp()).core, {
    policies: await choose(file(schema)),
    resources,
  });
  expect(findings.map((finding) => finding.verdict)).toEqual(verdict ? [verdict] : []);
});

it("applies an overlay beside its base, in YAML and draft 7", async () => {
  const app = await appWith({ "aws_vpc.a": { cidr_block: "192.168.0.0/16", tags: {} } });
  const { findings } = await replay(app, {
    "aws_vpc.schema.json": {
      $schema: "http://json-schema.org/draft-07/schema#",
      properties: { tags: { $ref: "common.json#/definitions/tags" } },
    },
    "aws_vpc.prod.schema.yaml": "\ufeffproperties:\r\n  cidr_block: { pattern: ^10\\. }\r\n",
    "common.json": { definitions: { tags: { required: ["Owner"] } } },
  });
  expect(findings.map(({ policy, message }) => `${policy}: ${message}`).sort()).toEqual([
    'aws_vpc.prod: cidr_block must match pattern "^10\\."',
    "aws_vpc: tags must have required property 'Owner'",
  ]);
});

it.each([
  ["a pattern that never ends", { properties: { name: { pattern: "^(a+)+$" } } }],
  ["a $ref to itself", { $defs: { a: { anyOf: [{ $ref: "#/$defs/a" }] } }, $ref: "#/$defs/a" }],
])("gives an error for %s, and the app still answers", async (_, schema) => {
  const app = await appWith({ "aws_vpc.a": { name: `${"a".repeat(60)}!` } });
  expect(brief([await replay(app, file(schema))])).toEqual(["error aws_vpc.a 1-1"]);
  expect(brief([await replay(app, file({ required: ["id"] }))])).toEqual(["fail aws_vpc.a 1-1"]);
});

it("fetches no $ref, and names the cause of a bad schema", async () => {
  const asked = vi.fn((_, response) => response.end("{}"));
  const server = createServer(asked).listen(0, "127.0.0.1");
  await new Promise((resolve) => server.on("listening", resolve));
  const remote = `http://127.0.0.1:${server.address().port}/other.json`;
  await expect(choose(file({ $ref: remote }))).rejects.toThrow(/only a file beside the schema/);
  server.close();
  expect(asked).not.toHaveBeenCalled();
  await expect(choose(file({ requierd: ["id"] }))).rejects.toThrow(/aws_vpc.schema.json: .*requierd/);
  await expect(choose({ "tags.schema.json": {} })).rejects.toThrow(/names no type/);
});
