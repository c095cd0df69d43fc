// `npm run bench` runs every NAME.bench.ts here, and `npm run bench -- NAME…` some of them.
import { readdirSync } from "node:fs";
import { table } from "../services/cli/text.ts";
import type { Benchmark, Row } from "./measure.ts";

// Each folder and server that a benchmark makes is cleaned up at the exit.
process.setMaxListeners(0);

const all = readdirSync(import.meta.dirname).flatMap((file) => /^(.+)\.bench\.ts$/.exec(file)?.[1] ?? []);
const rows = [["BENCHMARK", "MEASURE", "STATETAPE", "PEER", "RATIO", "PEAK MEMORY"]];

for (const name of process.argv.length > 2 ? process.argv.slice(2) : all) {
  if (!all.includes(name)) throw new Error(`There is no benchmark ${name}. Choose from: ${all.join(", ")}`);
  const { default: benchmark }: { default: Benchmark } = await import(`./${name}.bench.ts`);
  await benchmark(({ measure, statetape, peer = "", ratio = "", memory = "" }: Row) => {
    rows.push([name, measure, statetape, peer, ratio, memory]);
    console.error(rows.at(-1)!.filter(Boolean).join(" | "));
  });
}
console.log(`\n${table(rows).join("\n")}`);
