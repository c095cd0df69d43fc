// The manual's commands, settings, policies and links, taken from its pages.
import { cpSync, existsSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { parse } from "yaml";
import { allAreas } from "../services/areas.ts";
import { Config } from "../services/config.ts";
import { CLI, exampleFolder, folderWith, openApp, ROOT, run, statetape } from "./harness.ts";

const pages = [
  "README.md",
  ...readdirSync(join(ROOT, "docs"))
    .filter((name) => name.endsWith(".md"))
    .map((name) => `docs/${name}`),
];
const textOf = (page) => readFileSync(join(ROOT, page), "utf8");
const blocksOf = (page, language) =>
  Array.from(textOf(page).matchAll(new RegExp(`^\`\`\`(?:${language})\\n(.*?)^\`\`\``, "gms")), ([, block]) => block);

test.each(pages)("the links in %s lead somewhere", (page) => {
  const prose = textOf(page).replace(/^```.*?^```/gms, "");
  const slugsOf = (file) =>
    Array.from(readFileSync(file, "utf8").matchAll(/^#+ (.*)/gm), ([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, "")
        .replaceAll(" ", "-"),
    );
  const broken = Array.from(prose.matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)).filter(([, path, anchor]) => {
    const file = path ? join(ROOT, dirname(page), path) : join(ROOT, page);
    return !existsSync(file) || (anchor && !slugsOf(file).includes(anchor));
  });
  expect(broken.map(([link]) => link)).toEqual([]);
});

test("the README lists every page, and the CLI's page every command", async () => {
  for (const page of pages.slice(1)) expect(textOf("README.md")).toContain(`(${page})`);
  const commands = Array.from(
    (await statetape(["--help"])).stdout.matchAll(/^ {2}([a-z][a-z-]*) /gm),
    ([, name]) => name,
  );
  expect(commands.length).toBeGreaterThan(30);
  expect(commands.filter((name) => name !== "help" && !textOf("docs/cli.md").includes(`\`${name}\``))).toEqual([]);
});

test("every example of configuration is accepted", async () => {
  const settings = ["stacks", ...allAreas().flatMap((area) => Object.keys(area.settings ?? {}))];
  const examples = pages
    .flatMap((page) => blocksOf(page, "yaml"))
    .filter((block) => Object.keys(parse(block)).some((key) => settings.includes(key)));
  expect(examples.length).toBeGreaterThan(8);
  for (const example of examples)
    await Config.load(join(folderWith({ "config.yaml": example }), "config.yaml"), allAreas());
});

let data;
beforeAll(async () => {
  const app = await openApp();
  for (const stack of ["shop", "shop-prod"]) await app.import(stack, exampleFolder());
  await app.core.close();
  data = app.data;
});

test("every policy in the manual runs", async () => {
  const policies = pages
    .flatMap((page) => blocksOf(page, "ts"))
    .filter((block) => /^export default policy/m.test(block) && block.includes("statetape/policy"));
  expect(policies.length).toBeGreaterThan(0);
  for (const source of policies) {
    const { status, stdout, stderr } = await statetape([
      "--data",
      data,
      "replay",
      join(folderWith({ "policy.ts": source }), "policy.ts"),
    ]);
    expect([0, 2], stdout + stderr).toContain(status);
  }
});

/** These do not end, or would reach for a bucket or a tool, so only their words are checked. Other tests run them. */
const NOT_RUN = / (?:serve|feed|run) |s3:\/\/|--watch/;
/** What a command may lack here: the reader's own files, stacks and settings. */
const LACKS =
  /is not a file|no such file|ENOENT|cannot read|there is no|has no|had no|no active|never had|not found|does not exist|no .* (?:named|has)|cannot find|no provider/i;

test.each(pages)("the commands in %s run", async (page) => {
  const [cwd, scratch] = [folderWith(), folderWith()];
  cpSync(data, scratch, { recursive: true });
  cpSync(join(ROOT, "examples"), join(cwd, "examples"), { recursive: true });
  cpSync(join(ROOT, "examples/policies"), join(cwd, "policies"), { recursive: true });
  symlinkSync(join(scratch, "master.key"), join(cwd, "master.key"));
  const lines = blocksOf(page, "sh|console").flatMap((block) => block.replaceAll("\\\n", " ").split("\n"));
  for (const line of lines.flatMap((each) => /^(?:\$ )?(statetape .*?)(?: +[#|] .*)?$/.exec(each)?.[1] ?? [])) {
    // With a server that is not there, a command fails only after its words have been accepted.
    const isRun = !NOT_RUN.test(`${line} `);
    const command = `"${process.execPath}" "${CLI}" ${isRun ? "" : "--data . --server . "}${line.slice("statetape ".length)}`;
    const { status, stderr } = await run("sh", ["-c", command], { cwd, env: { STATETAPE_DATA: scratch } });
    if (!isRun) expect(stderr, line).toContain("not both");
    else if (status === 1) expect.soft(stderr, line).toMatch(LACKS);
    else expect([0, 2], line).toContain(status);
  }
});
