import { readFile } from "node:fs/promises";
import { dirname, extname, resolve } from "node:path";
import { parse } from "lossless-json";
import { parseJson } from "../../../model/json.ts";
import { about, Problem } from "../../../model/problem.ts";
import type { Limits } from "../../providers/area.ts";
import { loadModule } from "../../providers/load-module.ts";
import { parseYaml } from "../../yaml.ts";
import { programOf } from "./document.ts";
import { inTime } from "./in-time.ts";
import type { Program } from "./program.ts";

const GENERATORS: Record<string, string> = { ".jsonnet": "jsonnet FILE", ".cue": "cue export FILE" };

/** A TypeScript or JavaScript module, or a document in JSON or YAML. */
export async function loadProgram(file: string, limits: Limits): Promise<Program> {
  const extension = extname(file).toLowerCase();
  const bytes = await readFile(file).catch(({ code }: NodeJS.ErrnoException) => {
    throw new Problem(
      "invalid",
      `cannot read the program ${file}: ${code === "ENOENT" ? "there is no such file" : code}`,
    );
  });
  if (Object.hasOwn(GENERATORS, extension))
    throw new Problem("invalid", `${file} has to be turned into JSON first: ${GENERATORS[extension]} > stack.json`);
  if (!/^\.[cm]?[jt]s$/.test(extension))
    return programOf(await parseDocument(bytes, file), file, dirname(resolve(file)));
  const program = await inTime(limits, () => loadModule(resolve(file)));
  if (typeof program !== "function") throw new Problem("invalid", `${file} must have \`export default program(…)\``);
  return program as Program;
}

async function parseDocument(bytes: Buffer, file: string): Promise<unknown> {
  let text: string;
  try {
    text = new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw new Problem("invalid", `${file} is not text in UTF-8`);
  }
  return extname(file).toLowerCase() === ".json" ? parseJsonDocument(text, file) : parseYaml(text, file);
}

/** People edit these files, so a first pass finds a mistake's line, and the repeated key that would lose a resource. */
function parseJsonDocument(text: string, file: string): unknown {
  const lineAt = (position: number): string => `${file}, line ${text.slice(0, position).split("\n").length}`;
  let place = file;
  try {
    parse(text, undefined, {
      onDuplicateKey({ key, position }) {
        throw new Problem("invalid", `${lineAt(position)}: the key ${JSON.stringify(key)} is given twice`);
      },
    });
  } catch (error) {
    if (error instanceof Problem) throw error;
    const position = /at position (\d+)$/.exec((error as Error).message)?.[1];
    if (position) place = lineAt(Number(position));
  }
  return about(place, () => parseJson(text));
}
