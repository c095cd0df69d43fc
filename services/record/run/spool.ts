// Where a run keeps what it could not send. Entries are sealed with a key that only the server can give out again.

import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { homedir, hostname, tmpdir } from "node:os";
import { join } from "node:path";
import { Problem } from "../../../model/problem.ts";
import { seal, unseal } from "../../log/sealing.ts";
import { isRunning } from "../../running.ts";
import type { RunName } from "./record.ts";

const LABEL = "run.json";
const ENDED = "ended";
const LONGEST_RUN_MS = 24 * 3600_000;

interface Label extends RunName {
  /** The server's URL, or the data folder's path. A run is sent nowhere else. */
  destination: string;
  host: string;
  pid: number;
}

function spoolRoot({ STATETAPE_SPOOL, XDG_STATE_HOME } = process.env): string {
  return STATETAPE_SPOOL || join(XDG_STATE_HOME || join(homedir(), ".local/state"), "statetape/spool");
}

/** One run's files. Its folder is made as the run starts, so that a run that is killed can be cleared up later. */
export class Spool {
  readonly folder: string;
  /** For plans, which are in clear, and so are kept out of a spool that CI may archive. */
  readonly workFolder: string;
  #count = 0;

  private constructor(private readonly label: Label) {
    this.folder = join(spoolRoot(), label.run);
    this.workFolder = join(tmpdir(), `statetape-run-${label.run}`);
  }

  static create(name: RunName, destination: string): Spool {
    const spool = new Spool({ ...name, destination, host: hostname(), pid: process.pid });
    try {
      mkdirSync(spool.folder, { recursive: true, mode: 0o700 });
      spool.#write(LABEL, JSON.stringify(spool.label));
    } catch (error) {
      throw new Problem(
        "invalid",
        `cannot make a spool (${(error as Error).message}); set STATETAPE_SPOOL to a folder`,
      );
    }
    mkdirSync(spool.workFolder, { mode: 0o700 });
    return spool;
  }

  /** The spools whose runs are over. */
  static left(destination: string): Spool[] {
    const root = spoolRoot();
    const runs = existsSync(root) ? readdirSync(root).filter((name) => /^[0-9a-f]{16}$/.test(name)) : [];
    return runs.flatMap((run) => {
      try {
        const spool = new Spool({ ...JSON.parse(readFileSync(join(root, run, LABEL), "utf8")), run });
        return spool.label.destination === destination && spool.#isOver() ? spool : [];
      } catch {
        // Another process is making it or removing it.
        return [];
      }
    });
  }

  get name(): RunName {
    return { stack: this.label.stack, run: this.label.run };
  }

  get destination(): string {
    return this.label.destination;
  }

  get files(): string[] {
    return readdirSync(this.folder)
      .filter((name) => name.endsWith(".sealed"))
      .sort();
  }

  add(key: string, entry: Buffer): void {
    const file = `${String(++this.#count).padStart(8, "0")}.sealed`;
    this.#write(file, seal(Buffer.from(key), file, entry));
  }

  read(key: string, file: string): Buffer {
    return unseal(Buffer.from(key), file, readFileSync(join(this.folder, file)));
  }

  /** Leaves it for a later process to send. */
  keep(): void {
    this.removeWork();
    this.#write(ENDED, "");
  }

  removeWork(): void {
    rmSync(this.workFolder, { recursive: true, force: true });
  }

  remove(): void {
    this.removeWork();
    rmSync(this.folder, { recursive: true, force: true });
  }

  #isOver(): boolean {
    if (existsSync(join(this.folder, ENDED))) return true;
    if (this.label.host === hostname() && !isRunning(this.label.pid)) return true;
    return Date.now() - statSync(this.folder).mtimeMs > LONGEST_RUN_MS;
  }

  #write(name: string, content: string | Buffer): void {
    const partial = join(this.folder, "partial");
    writeFileSync(partial, content, { mode: 0o600 });
    renameSync(partial, join(this.folder, name));
  }
}
