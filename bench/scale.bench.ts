// Ten times the standard history, a 100 MB state, and many tiny stacks, each written through the state backend.
import { hash } from "node:crypto";
import { generateStates, STANDARD } from "./history.ts";
import { send } from "./http.ts";
import {
  type Benchmark,
  duration,
  folderBytes,
  median,
  megabytes,
  type Row,
  scratchFolder,
  serve,
  timings,
} from "./measure.ts";
import { timeTravel } from "./time-travel.ts";

async function longHistory(report: (row: Row) => void): Promise<void> {
  const [data, shape] = [scratchFolder(), { ...STANDARD, deployments: 10_000 }];
  const server = await serve(data);
  for (const state of generateStates(shape)) await send(server, "POST", "/tf/s", Buffer.from(state));
  await send(server, "GET", "/api/v1/stacks/s");
  const memory = server.memory();
  await server.stop();
  report({ measure: "data folder, 10× the history", statetape: megabytes(folderBytes(data)), memory });
  await timeTravel(report, "10× the history", data, shape);
}

async function hugeState(report: (row: Row) => void): Promise<void> {
  // Large resources are mostly policy documents and manifests.
  const rule = (index: number, n: number): object => ({
    Effect: "Allow",
    Action: ["s3:GetObject", "s3:PutObject"],
    Resource: `arn:aws:s3:::shop-${(index * 2654435761 + n * 40503).toString(36)}/team-${n}/*`,
  });
  const state = JSON.parse(generateStates({ resources: 15_000, deployments: 1 }).next().value);
  for (const [index, { instances }] of state.resources.entries()) {
    instances[0].attributes.document = JSON.stringify(Array.from({ length: 41 }, (_, n) => rule(index, n)));
  }
  const data = scratchFolder();
  for (const version of ["a first", "a second"]) {
    state.serial++;
    state.resources[7000].instances[0].attributes.description = version;
    const [bytes, before] = [Buffer.from(JSON.stringify(state)), folderBytes(data)];
    // A new server each time, so that nothing is in memory.
    const server = await serve(data);
    const headers = { "content-md5": hash("md5", bytes, "base64") };
    const write = await median(1, () => send(server, "POST", "/tf/s", bytes, headers));
    let [isIndexed, longest] = [false, 0];
    const indexing = send(server, "GET", "/api/v1/find?where=id=none").finally(() => (isIndexed = true));
    while (!isIndexed) longest = Math.max(longest, await median(1, () => send(server, "GET", "/healthz")));
    await indexing;
    if (!Buffer.concat(await send(server, "GET", "/tf/s")).equals(bytes))
      throw new Error("the state came back changed");
    const memory = server.memory();
    await server.stop();
    const stored = `${Math.round((folderBytes(data) - before) / 1000)} kB`;
    report({
      measure: `write ${version} ${megabytes(bytes.length)} state of 15,000 resources`,
      statetape: `${duration(write)}, ${stored} stored`,
      memory,
    });
    report({ measure: "the longest wait of a request while it is indexed", statetape: duration(longest) });
  }
}

async function tinyStacks(report: (row: Row) => void): Promise<void> {
  const [data, count] = [scratchFolder(), 2000];
  const server = await serve(data);
  const state = Buffer.from(generateStates({ resources: 10, deployments: 1 }).next().value);
  const writes = await timings(count, (index) => send(server, "POST", `/tf/tiny-${index}`, state));
  const list = await median(5, () => send(server, "GET", "/api/v1/stacks?limit=5000"));
  const memory = server.memory();
  await server.stop();
  report({
    measure: "2,000 tiny stacks: a first write",
    statetape: `${duration(writes[count / 2]!)}, ${Math.round(folderBytes(data) / count / 1000)} kB stored`,
    memory,
  });
  report({ measure: "2,000 tiny stacks: list them", statetape: duration(list) });
}

const benchmark: Benchmark = async (report) => {
  await hugeState(report);
  await tinyStacks(report);
  await longHistory(report);
};

export default benchmark;
