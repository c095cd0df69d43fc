// Import, storage and time travel. An import is a whole CLI process on a new data folder, indexes included, beside a
// process that reads and parses the same files; both read from the page cache.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { generateStates, type HistoryShape, historyFolder, STANDARD } from "./history.ts";
import {
  type Benchmark,
  duration,
  exec,
  folderBytes,
  measured,
  median,
  megabytes,
  type Row,
  scratchFolder,
  statetape,
  times,
} from "./measure.ts";
import { planBetween } from "./plan.ts";
import { timeTravel } from "./time-travel.ts";

const PARSE_ALL = `const fs = require("fs"), folder = process.argv[1];
for (const name of fs.readdirSync(folder, { recursive: true })) if (/\\w\\.\\w+$/.test(name)) JSON.parse(fs.readFileSync(folder + "/" + name, "utf8"));`;

async function importOnce(report: (row: Row) => void, label: string, files: string): Promise<string> {
  const data = scratchFolder();
  // The first run fills the page cache.
  exec(process.execPath, ["-e", PARSE_ALL, files]);
  const peer = await median(1, () => exec(process.execPath, ["-e", PARSE_ALL, files]));
  const { ms, memory } = measured(["--data", data, "import", "s", files]);
  report({
    measure: `import, ${label}`,
    statetape: duration(ms),
    peer: `JSON.parse ${duration(peer)}`,
    ratio: `${times(ms / peer)} the time`,
    memory,
  });
  const [stored, raw] = [folderBytes(data), folderBytes(files)];
  report({
    measure: `data folder, ${label}`,
    statetape: megabytes(stored),
    peer: `raw ${megabytes(raw)}`,
    ratio: `1/${Math.round(raw / stored)}`,
  });
  return data;
}

/** The same states as `shape` gives, saved another way. */
function resaved(shape: HistoryShape, save: (state: { resources: unknown[] }, index: number) => string): string {
  const folder = scratchFolder();
  for (const [index, text] of [...generateStates(shape)].entries())
    writeFileSync(join(folder, `${index}.tfstate`), save(JSON.parse(text), index));
  return folder;
}

function withPlans(shape: HistoryShape): string {
  const [root, states] = [scratchFolder(), [...generateStates(shape)]];
  for (const [index, state] of states.entries()) {
    const folder = join(root, `${index}`);
    mkdirSync(folder);
    writeFileSync(join(folder, "state.tfstate"), state);
    if (index > 0) writeFileSync(join(folder, "plan.json"), planBetween([states[index - 1]!, state]));
  }
  return root;
}

const benchmark: Benchmark = async (report) => {
  const data = await importOnce(report, "standard history", historyFolder(STANDARD));
  await timeTravel(report, "standard history", data, STANDARD);
  for (const args of [
    ["verify"],
    ["rebuild"],
    ["state", "s", "--at", "500"],
    ["diff", "s", "400", "500"],
    ["blame", "s", "aws_instance.instance_7"],
    ["history", "s", "aws_instance.instance_7"],
    ["log", "s"],
  ]) {
    const { ms, memory } = measured(["--data", data, "--json", ...args]);
    report({ measure: `CLI ${args[0]}, standard history`, statetape: duration(ms), memory });
  }

  const short = { resources: 1000, deployments: 200, seed: 2 };
  await importOnce(
    report,
    "200 indented states",
    resaved(short, (state) => JSON.stringify(state, null, 2)),
  );
  await importOnce(
    report,
    "200 states, reordered each time",
    resaved(short, (state, index) =>
      JSON.stringify({ ...state, resources: index % 2 ? state.resources.reverse() : state.resources }),
    ),
  );
  await importOnce(
    report,
    "30 states in which everything changes",
    historyFolder({ resources: 1000, deployments: 30, churn: 1 }),
  );
  await importOnce(report, "100 deployments with their plans", withPlans({ ...short, deployments: 100 }));

  const bare = await median(15, () => exec(process.execPath, ["-e", ""]));
  const help = await median(15, () => statetape(["--help"]));
  report({
    measure: "CLI --help",
    statetape: duration(help),
    peer: `bare Node ${duration(bare)}`,
    ratio: `${times(help / bare)} the time`,
  });
};

export default benchmark;
