import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { stringifyJson } from "../../model/json.ts";
import { Problem } from "../../model/problem.ts";
import type { Client } from "../api/client.ts";
import type { Core } from "../core.ts";
import { describeFailure } from "../server-log.ts";
import { userName } from "../user-name.ts";
import { printable } from "./text.ts";

export interface GlobalOptions {
  data: string;
  server?: string | undefined;
  config?: string | undefined;
  json?: boolean | undefined;
}

/** The exit status for open drift and failing findings. */
export const EXIT_FINDINGS = 2;

/** One run of the CLI: its options, its way to the app, and its output. */
export class Invocation {
  hasPrinted = false;
  #core: Promise<Core> | undefined;
  #client: Promise<Client> | undefined;
  /** With no server to do it, the command itself runs the published policies on the deployments that it ended. */
  #evaluate: (() => Promise<void>) | undefined;

  constructor(private readonly readOptions: () => GlobalOptions) {}

  get options(): GlobalOptions {
    return this.readOptions();
  }

  /** The app: over the network with `--server`, and in this process otherwise. */
  client(): Promise<Client> {
    this.#client ??= this.#connect();
    return this.#client;
  }

  /** The same, for a command that runs policies. In this process their threads start first, since they take longest. */
  async policyClient(purpose: "replay" | "gate"): Promise<Client> {
    if (this.options.server === undefined) (await import("../policies/pool.ts")).startThreadsEarly(purpose);
    return this.client();
  }

  /** The data folder itself, for the few commands that cannot go through the API. */
  core({ joining = false } = {}): Promise<Core> {
    const { data, config } = this.options;
    this.#core ??= import("../core.ts").then(({ Core }) => Core.open({ data, config: config || undefined, joining }));
    return this.#core;
  }

  /** Refuses `--server`, for a command that works on files that only this machine has. */
  requireDataFolder(command: string): void {
    if (this.options.server !== undefined)
      throw new Problem("invalid", `${command} works on a data folder: give --data`);
  }

  /** For a command whose success would mislead if, in a mistyped folder, it began a new log. */
  async requireLog(): Promise<void> {
    const { server, data } = this.options;
    if (server !== undefined) return;
    const { DATABASE_FILE } = await import("../log/database.ts");
    if (!existsSync(join(data, DATABASE_FILE)))
      throw new Problem("not-found", `there is no log in ${resolve(data)}; give the data folder with --data`);
  }

  /** Prints a command's result: as JSON with `--json`, and otherwise as the lines that `render` gives. */
  print<T>(result: T, render: (result: T) => string | string[]): void {
    const text = this.options.json ? stringifyJson(result) : [render(result)].flat().join("\n");
    this.write(text === "" ? text : `${text}\n`);
  }

  write(output: string | Uint8Array): void {
    this.hasPrinted = true;
    process.stdout.write(output);
  }

  /** A line for the person, kept out of the result. */
  note(message: string): void {
    process.stderr.write(`${printable(message)}\n`);
  }

  /** Rewrites one line on a terminal. Call it with no message to clear the line. */
  progress(message = ""): void {
    if (process.stderr.isTTY)
      process.stderr.write(`\r${printable(message).slice(0, process.stderr.columns - 1)}\x1b[K`);
  }

  async close(): Promise<void> {
    const client = await this.#client?.catch(() => undefined);
    if (client?.sawStale) this.note("warning: this answer may be stale, because the server cannot reach Kafka");
    await this.#evaluate?.().catch((error) =>
      this.note(`warning: the published policies were not evaluated: ${describeFailure(error)}`),
    );
    await (await this.#core?.catch(() => undefined))?.close();
  }

  async #connect(): Promise<Client> {
    const { server } = this.options;
    if (server === undefined) {
      const [{ localClient }, core] = await Promise.all([import("../api/local-client.ts"), this.core()]);
      this.#evaluate = (await import("../policies/area.ts")).deferEvaluations(core);
      return localClient(core, { name: localActor(), role: "admin" });
    }
    if (!/^https?:\/\//.test(server))
      throw new Problem("invalid", `the server's URL must start with http:// or https://, and ${server} does not`);
    const [{ remoteClient }, { patientFetch }] = await Promise.all([
      import("../api/client.ts"),
      import("./patient-fetch.ts"),
    ]);
    const token = process.env.STATETAPE_TOKEN?.trim();
    return remoteClient(server, token ? { authorization: `Bearer ${token}` } : {}, patientFetch);
  }
}

/** No token's name has a colon, so nobody can pose as this. */
export function localActor(): string {
  return `local:${userName()}`;
}
