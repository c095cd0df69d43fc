import { readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { bundleFile } from "../../replay/bundle.ts";
import { exampleFolder, folderWith, openApp, ROOT } from "../../test/harness.ts";

let app;
beforeAll(async () => {
  app = await openApp();
  await app.import("shop", exampleFolder());
});

const bundle = (source) => app.client.call("POST /policies/bundle", { body: { source } });
const replay = (choice) => app.client.call("POST /replays", { body: { policies: [choice], record: false } });

test("a policy's text finds what its file does", async () => {
  const file = join(ROOT, "examples/policies/version-never-decreases.ts");
  const { code, map } = await bundleFile(file);
  const { findings } = await replay(await bundle(`\uFEFF${readFileSync(file, "utf8").replaceAll("\n", "\r\n")}`));
  expect(findings).not.toEqual([]);
  expect(findings).toEqual((await replay({ bundle: { code, map } })).findings);
});

test("errors name the line", async () => {
  await expect(bundle("\n\nconst = 1")).rejects.toThrow(/^policy\.ts:3: /);
  const source = `export default {
    name: "broken", types: ["aws_vpc"],
    check({ resource }: any) { resource.attributes.no.such; },
  }`;
  const { findings } = await replay(await bundle(source));
  expect(findings[0]).toMatchObject({ verdict: "error", message: expect.stringContaining("policy.ts:3") });
});

test("the text cannot bring in a file of the server", async () => {
  const map = { version: 3, sources: ["canary"], sourcesContent: ["canary"], names: [], mappings: "AAAA" };
  const folder = folderWith({ "a.json": { word: "canary" }, "a.map": map });
  const [file, glob] = [JSON.stringify(join(folder, "a.json")), JSON.stringify(`${"../".repeat(20)}${folder}/`)];
  for (const source of [
    `export { default } from ${file}`,
    `import text from ${file} with { type: "text" }; export default text`,
    `export default require(${file})`,
    `export default require(${glob} + globalThis.name + ".json")`,
    `export default import(${glob} + globalThis.name + ".json")`,
    `export default 1\n//# sourceMappingURL=file://${folder}/a.map`,
  ])
    expect(JSON.stringify(await bundle(source))).not.toContain("canary");
  await expect(replay(await bundle(`export { default } from ${file}`))).rejects.toThrow("only statetape/policy");
});
