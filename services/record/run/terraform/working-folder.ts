// What `init` left in a working folder about where its state is.
import { existsSync, readFileSync } from "node:fs";
import { resolve } from "node:path";
import { parseJson } from "../../../../model/json.ts";
import { about } from "../../../../model/problem.ts";
import { member, type Value } from "../../../../model/value.ts";

export class WorkingFolder {
  readonly #data: string;
  readonly #backend: Value | undefined;

  constructor(
    private readonly folder: string,
    private readonly env: NodeJS.ProcessEnv,
  ) {
    this.#data = resolve(folder, env.TF_DATA_DIR || ".terraform");
    const file = resolve(this.#data, "terraform.tfstate");
    const settings = about(file, () => parseJson(readIfThere(file)?.toString() || "{}"));
    this.#backend = member(settings, "backend") ?? member(settings, "state_store");
  }

  /** Set if the backend has the address that statetape serves a stack at. */
  backendOf(stack: string): { locks: boolean } | undefined {
    const address = this.#setting("address") ?? this.env.TF_HTTP_ADDRESS ?? "";
    if (member(this.#backend, "type") !== "http" || !URL.canParse(address)) return undefined;
    if (!new URL(address).pathname.endsWith(`/tf/${encodeURIComponent(stack)}`)) return undefined;
    return { locks: Boolean(this.#setting("lock_address") ?? this.env.TF_HTTP_LOCK_ADDRESS) };
  }

  /** The state's file, if the backend is local. `given` is from `-state` or `-state-out`. */
  stateFile(given: string | undefined): string | undefined {
    if ((member(this.#backend, "type") ?? "local") !== "local") return undefined;
    const selected = readIfThere(resolve(this.#data, "environment"))?.toString().trim();
    const workspace = this.env.TF_WORKSPACE || selected || "default";
    if (given || workspace === "default")
      return resolve(this.folder, given || (this.#setting("path") ?? "terraform.tfstate"));
    return resolve(
      this.folder,
      this.#setting("workspace_dir") ?? "terraform.tfstate.d",
      workspace,
      "terraform.tfstate",
    );
  }

  #setting(name: string): string | undefined {
    const value = member(member(this.#backend, "config"), name);
    return typeof value === "string" && value !== "" ? value : undefined;
  }
}

export function readIfThere(file: string): Buffer | undefined {
  return existsSync(file) ? readFileSync(file) : undefined;
}
