import { readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, it } from "vitest";
import { analyze, brief } from "../../../test/analyzers.ts";
import { folderWith, openApp, ROOT } from "../../../test/harness.ts";
import { SECRET, SIGNATURE } from "../../record/pulumi/values.ts";

const BUCKET = "aws:s3/bucket:Bucket";
const urn = (name, type = BUCKET) => `urn:pulumi:dev::shop::${type}::${name}`;
const PROVIDER = urn("default", "pulumi:providers:aws");

const bucket = (name, inputs, more) => ({
  urn: urn(name),
  type: BUCKET,
  custom: true,
  id: name,
  provider: `${PROVIDER}::id`,
  inputs,
  outputs: { ...inputs, arn: `arn:aws:s3:::${name}` },
  ...more,
});

const exportOf = (day, region, ...buckets) => ({
  version: 3,
  deployment: {
    manifest: { time: `2026-01-0${day}T00:00:00Z` },
    resources: [
      { urn: PROVIDER, type: "pulumi:providers:aws", custom: true, id: "id", inputs: { region } },
      ...buckets,
    ],
  },
});

function packWith(files) {
  const folder = folderWith({
    "pack/PulumiPolicy.yaml": "runtime: nodejs",
    "pack/package.json": { version: "1.0.0" },
    ...files,
  });
  symlinkSync(join(ROOT, "node_modules"), join(folder, "pack/node_modules"));
  return folder;
}

const PACK = `const { PolicyPack } = require("@pulumi/policy");
  const isBucket = ({ type }) => type === "${BUCKET}";
  new PolicyPack("shop", { enforcementLevel: "mandatory", policies: [
    { name: "private", description: "Buckets are private.", severity: "high", validateResource(args, report) {
      require("fs").appendFileSync("log", JSON.stringify([args.name, "arn" in args.props]) + "\\n");
      if (isBucket(args) && args.props.acl !== "private" && !args.opts.protect) report("it is " + args.props.acl);
    } },
    { name: "region", description: "In one region.", enforcementLevel: "advisory",
      configSchema: { properties: { region: { type: "string", default: "eu-west-1" } } },
      validateResource(args, report) {
        if (isBucket(args) && args.provider.props.region !== args.getConfig().region) report("elsewhere");
      } },
    { name: "no-chains", description: "Buckets stand alone.", validateStack({ resources }, report) {
      for (const r of resources) for (const other of r.dependencies) report("it needs " + other.props.arn, r.urn);
    } },
    { name: "off", description: "Off.", enforcementLevel: "disabled", validateStack: (_, report) => report("off") },
  ] });`;

let app;
beforeAll(async () => {
  const [open, closed] = ["public-read", "private"].map((acl) => bucket("a", { acl }));
  const secret = bucket("b", { acl: { [SIGNATURE]: SECRET, plaintext: '"private"' } }, { dependencies: [urn("a")] });
  const guarded = bucket("c", { acl: "public-read" }, { protect: true });
  app = await openApp();
  const states = [
    exportOf(1, "eu-west-1", open, guarded),
    exportOf(2, "eu-west-1", closed, guarded, secret),
    exportOf(3, "eu-west-1", open, guarded),
    exportOf(4, "us-east-1", closed),
  ];
  await app.import("s", folderWith(Object.fromEntries(states.map((state, index) => [`${index}.json`, state]))));
});

it("replays an unmodified pack, and validates each distinct version once", async () => {
  const folder = packWith({ "pack/index.js": PACK });
  const analyses = await analyze(app, join(folder, "pack"));
  expect(analyses.map(({ policy }) => `${policy.name} ${policy.level} ${policy.severity}`)).toEqual([
    "shop/private mandatory high",
    "shop/region advisory medium",
    "shop/no-chains mandatory medium",
  ]);
  const [acl, region, chains] = analyses;
  expect(brief([acl])).toEqual([`fail ${urn("a")} 1-1`, `fail ${urn("a")} 3-3`, `unknown ${urn("b")} 2-2`]);
  expect(acl.findings[0].message).toBe("it is public-read");
  expect(brief([region])).toEqual([`fail ${urn("a")} 4-4`]);
  expect(chains.findings).toEqual([
    { address: urn("b"), verdict: "fail", message: "it needs arn:aws:s3:::a", from: 2, to: 2 },
  ]);
  const log = readFileSync(join(folder, "pack/log"), "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  expect(log.map(([name]) => name).sort()).toEqual(["a", "a", "a", "b", "c", "default", "default"]);
  expect(log.some(([, sawOutput]) => sawOutput)).toBe(false);
});

it("takes a config", async () => {
  const config = {
    all: "advisory",
    region: { region: "us-east-1", enforcementLevel: "mandatory" },
    private: "disabled",
    off: "disabled",
  };
  const [region, chains] = await analyze(
    app,
    packWith({ "pack/index.js": PACK, "p.analyzer.json": { pulumi: "pack", config } }),
  );
  expect([region.policy.level, chains.policy.level]).toEqual(["mandatory", "advisory"]);
  expect(brief([region])).toContain(`fail ${urn("a")} 1-3`);
});

it("runs TypeScript, and gives errors for a validator that throws and for a crash", async () => {
  const pack = `import { PolicyPack } from "@pulumi/policy";
    new PolicyPack("bad", { policies: [
      { name: "throws", description: "", validateResource(args: any) { if (args.name === "b") throw new Error("boom"); } },
    ] });`;
  const [{ findings }] = await analyze(app, packWith({ "pack/index.ts": pack }));
  expect(findings).toMatchObject([{ verdict: "error", address: urn("b"), message: expect.stringContaining("boom") }]);
  const [crashed] = await analyze(
    app,
    packWith({ "pack/index.js": PACK.replace('require("fs")', 'process.exit(7); require("fs")') }),
  );
  expect(new Set(crashed.findings.map(({ verdict }) => verdict))).toEqual(new Set(["error"]));
});

it("names the cause when a pack cannot start", async () => {
  await expect(analyze(app, { "PulumiPolicy.yaml": "runtime: python" })).rejects.toThrow(/only the nodejs runtime/);
  await expect(analyze(app, packWith({ "pack/index.js": 'throw new Error("no pack")' }))).rejects.toThrow(
    /ended early.*no pack/,
  );
});
