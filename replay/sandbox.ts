// Policies run in QuickJS, compiled to WebAssembly: it has no I/O, and its time and memory are capped.
import { readFile } from "node:fs/promises";
import { createRequire, SourceMap } from "node:module";
import { runInNewContext } from "node:vm";
import {
  newQuickJSWASMModuleFromVariant,
  newVariant,
  type QuickJSContext,
  type QuickJSHandle,
  RELEASE_SYNC,
} from "quickjs-emscripten";
import { Problem } from "../model/problem.ts";
import { type Bundle, EXPORTS, OWN_SOURCE } from "./bundle.ts";
import { watchComparisons } from "./comparisons.ts";
import type { Runnable } from "./description.ts";
import { type Runner, Stopped } from "./evaluator.ts";

const CAPS = { seconds: 3, megabytes: 256 };

const PAGES_PER_MEGABYTE = 16;
const STACK_BYTES = 200_000;
const BALLAST_BYTES = 64_000;
/** Longer than the cap, since it includes the time that this side takes to answer. */
const WARY_MS = 10_000;

// Node has WebAssembly, but its types come only with the DOM's.
declare const WebAssembly: {
  compile(bytes: Uint8Array): Promise<object>;
  Memory: new (pages: { initial: number; maximum: number }) => object;
};

let engine: Promise<object> | undefined;

/** Compiled once for each thread, so that V8's optimised code outlives a sandbox. */
export function loadEngine(): Promise<object> {
  const resolve = (from: string, name: string): string => createRequire(from).resolve(name);
  engine ??= readFile(
    resolve(resolve(import.meta.url, "quickjs-emscripten"), "@jitl/quickjs-wasmfile-release-sync/wasm"),
  ).then(WebAssembly.compile);
  return engine;
}

/** It has a WebAssembly instance of its own, and needs no disposal: that goes when the sandbox does. */
export class Sandbox implements Runner {
  readonly #bundles: Bundle[] = [];
  readonly #maps: SourceMap[] = [];
  readonly #runtime: QuickJSHandle;
  readonly #run: QuickJSHandle;
  readonly #ask: QuickJSHandle;
  readonly #askForTwin: QuickJSHandle;
  /** Freed after a policy has filled the memory, to leave room for asking which one it was. */
  readonly #ballast: QuickJSHandle;
  #answer: (query: string) => string = String;
  #deadline = Number.POSITIVE_INFINITY;
  /** An error on this side, which no policy may catch. */
  #fault: unknown;

  private constructor(
    private readonly vm: QuickJSContext,
    runtime: string,
    private readonly beat: () => void,
    private readonly wary: boolean,
  ) {
    vm.runtime.setMaxStackSize(STACK_BYTES);
    vm.runtime.setInterruptHandler(() => performance.now() > this.#deadline);
    this.#runtime = vm.unwrapResult(vm.evalCode(`${runtime};${EXPORTS}.default`, "runtime"));
    this.#run = vm.getProp(this.#runtime, "run");
    this.#ask = vm.newFunction("ask", (query) => vm.newString(this.#respond(this.#answer, vm.getString(query))));
    this.#askForTwin = vm.newFunction("twin", (index) => {
      const { code } = this.#bundles[vm.getNumber(index)]!;
      return vm.newString(`${this.#respond(watchComparisons, code)}\n;return ${EXPORTS}`);
    });
    this.#ballast = vm.unwrapResult(vm.evalCode(`new ArrayBuffer(${BALLAST_BYTES})`));
  }

  /**
   * `runtime` is the bundle of guest/main.ts. `beat` is called before each entry into the sandbox. QuickJS cannot stop
   * a policy inside one of its own functions. A `wary` sandbox has V8 do that, at the cost of a thread for each entry.
   */
  static async open(runtime: string, beat: () => void, wary = false): Promise<Sandbox> {
    // QuickJS's own memory limit misses large buffers; the instance's memory does not.
    const pages = { initial: 16 * PAGES_PER_MEGABYTE, maximum: CAPS.megabytes * PAGES_PER_MEGABYTE };
    const options = { wasmModule: await loadEngine(), wasmMemory: new WebAssembly.Memory(pages) };
    const module = await newQuickJSWASMModuleFromVariant(newVariant(RELEASE_SYNC, options));
    return new Sandbox(module.newContext(), runtime, beat, wary);
  }

  /** Runs a bundle's top level, and gives what its policies say about themselves, as JSON. */
  load(bundle: Bundle): string {
    const index = this.#bundles.push(bundle) - 1;
    try {
      const script = `${bundle.code}\n;${EXPORTS}`;
      const exported = this.#guarded(() => this.vm.evalCode(script, `bundle-${index}`));
      return this.#text(this.#guarded(() => this.vm.callMethod(this.#runtime, "load", [exported])));
    } catch (error) {
      if (!(error instanceof Stopped)) throw error;
      throw new Problem("invalid", `${this.#place(index, error.trace) ?? "a policy's file"}: ${error.message}`);
    }
  }

  start(selections: string, ask: (query: string) => string): void {
    this.#answer = ask;
    const text = this.vm.newString(selections);
    this.#guarded(() => this.vm.callMethod(this.#runtime, "start", [text, this.#ask, this.#askForTwin])).dispose();
    text.dispose();
  }

  run(batch: string): string {
    const text = this.vm.newString(batch);
    const results = this.#text(this.#guarded(() => this.vm.callFunction(this.#run, this.vm.undefined, text)));
    text.dispose();
    return results;
  }

  locate({ bundle, check }: Runnable, stack: string | undefined): string | undefined {
    return this.#place(bundle, `${stack ?? ""}\nbundle-${bundle}:${check.join(":")}`);
  }

  /** The first frame in the user's own sources, or else the first in the bundle. */
  #place(bundle: number, stack = ""): string | undefined {
    const places = [...stack.matchAll(new RegExp(`bundle-${bundle}:(\\d+):(\\d+)`, "g"))].flatMap(
      ([, line, column]) => {
        const entry = this.#map(bundle)?.findEntry(Number(line) - 1, Number(column) - 1);
        return entry && "originalSource" in entry && entry.originalSource
          ? `${entry.originalSource}:${entry.originalLine + 1}`
          : [];
      },
    );
    return places.find((place) => !place.startsWith(OWN_SOURCE)) ?? places[0];
  }

  #map(bundle: number): SourceMap | undefined {
    try {
      this.#maps[bundle] ??= new SourceMap(JSON.parse(this.#bundles[bundle]!.map));
    } catch {
      // A client made the map. Without one, an error only lacks its place.
    }
    return this.#maps[bundle];
  }

  /** The time that this side takes is not the policy's. */
  #respond(answer: (query: string) => string, query: string): string {
    const start = performance.now();
    try {
      return answer(query);
    } catch (error) {
      if (error instanceof Problem && error.kind === "invalid") throw error;
      this.#fault ??= error;
      throw new Error("statetape failed");
    } finally {
      this.#deadline += performance.now() - start;
    }
  }

  #guarded(call: () => ReturnType<QuickJSContext["evalCode"]>): QuickJSHandle {
    this.beat();
    this.#deadline = performance.now() + CAPS.seconds * 1000;
    let result: ReturnType<typeof call> | undefined;
    let isStuck = false;
    try {
      result = this.wary ? runInNewContext("call()", { call }, { timeout: WARY_MS }) : call();
    } catch (error) {
      isStuck = (error as NodeJS.ErrnoException).code === "ERR_SCRIPT_EXECUTION_TIMEOUT";
      // Recursion inside QuickJS's own functions ends on the thread's stack.
      if (!isStuck && !(error instanceof RangeError)) throw error;
    }
    if (this.#fault && !(this.#fault instanceof RangeError)) throw this.#fault;
    if (result && !result.error) return result.value;

    const timedOut = isStuck || performance.now() > this.#deadline;
    this.#deadline = performance.now() + CAPS.seconds * 1000;
    this.#ballast.dispose();
    // The frames of a policy that was cut off are still on QuickJS's stack, so a new error shows where it was.
    const error = isStuck ? this.vm.unwrapResult(this.vm.evalCode("new Error()")) : result?.error;
    const thrown = error && this.vm.dump(error);
    const index = this.vm.getNumber(this.vm.unwrapResult(this.vm.callMethod(this.#runtime, "running")));
    throw new Stopped(timedOut ? `it ran for more than ${CAPS.seconds} s` : explain(thrown), index, thrown?.stack);
  }

  #text(handle: QuickJSHandle): string {
    return handle.consume((value) => this.vm.getString(value));
  }
}

function explain(thrown: { name?: string; message?: string } | null | undefined): string {
  if (thrown === undefined) return "it overflowed the stack";
  if (!thrown || thrown.message === "out of memory") return `it used more than ${CAPS.megabytes} MB of memory`;
  return thrown.message === undefined ? String(thrown) : `${thrown.name}: ${thrown.message}`;
}
