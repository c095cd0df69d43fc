import { rmSync, writeFileSync } from "node:fs";
import { Agent, type IncomingMessage, request } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { setTimeout } from "node:timers/promises";
import { parseJson, stringifyJson } from "../../../model/json.ts";
import { Problem } from "../../../model/problem.ts";
import type { Attributes, Value } from "../../../model/value.ts";
import { Child, type Launch, privateFolder, runTool } from "../child.ts";
import type { RegoSource } from "../sources.ts";

/** The last two fetch whatever a schema's `$ref` names. */
const NETWORK_BUILTINS = ["http.send", "net.lookup_ip_addr", "json.match_schema", "json.verify_schema"];

/** The path of a Unix socket can have only about 100 bytes. */
const MAX_FOLDER_BYTES = 94;

interface Builtin {
  name: string;
  decl: { args?: unknown[] };
}

interface Fault {
  code: string;
  message: string;
  location?: { file: string; row: number };
}

/** OPA refused a request, or could not evaluate a query. It can still be used. */
export class OpaFault extends Problem {
  constructor(readonly faults: Fault[]) {
    const describe = ({ message, location }: Fault): string =>
      (location?.file ? `${location.file.replace(/^rules\//, "")}, line ${location.row}: ` : "") +
      (NETWORK_BUILTINS.find((name) => message.includes(name))?.concat(" can reach the network, so it is disabled") ??
        message);
    super("invalid", faults.slice(0, 5).map(describe).join("; "));
  }
}

/** One `opa` server with some rules loaded. It listens on a socket in a folder that no other user can enter. */
export class Opa {
  builtins: Builtin[] = [];
  readonly #folder: string;
  readonly #agent = new Agent({ keepAlive: true });
  #server: Child | undefined;

  constructor(private readonly source: RegoSource) {
    const within = (folder: string, files: object): [string, string][] =>
      Object.entries(files).map(([name, content]) => [`${folder}/${name}`, content]);
    this.#folder = privateFolder(
      Object.fromEntries([...within("rules", source.files), ...within("data", source.data)]),
    );
  }

  async start(): Promise<void> {
    if (Object.keys(this.source.files).length === 0)
      throw new Problem("invalid", `${this.source.name} has no Rego besides tests`);
    if (Buffer.byteLength(this.#folder) > MAX_FOLDER_BYTES)
      throw new Problem("invalid", "TMPDIR is too long for a socket's path");
    const capabilities = JSON.parse((await this.#run(["capabilities", "--current"])).stdout);
    this.builtins = capabilities.builtins.filter(({ name }: Builtin) => !NETWORK_BUILTINS.includes(name));
    const allowed = { ...capabilities, builtins: this.builtins, allow_net: [] };
    writeFileSync(join(this.#folder, "capabilities.json"), JSON.stringify(allowed));
    const options = ["--skip-version-check", "--optimize-store-for-read-speed", "--log-level=error"];
    const command = ["opa", "run", "--server", "--addr=unix://opa.sock", ...options, ...(await this.#check()), "rules"];
    // Rules make much garbage and keep little, so it is collected less often.
    this.#server = new Child({ ...this.#launch(command), env: { GOGC: "400" } });
    await this.#server.answer(this.#ready());
  }

  /** The data files, merged as OPA merges them. */
  async data(): Promise<Attributes> {
    if (Object.keys(this.source.data).length === 0) return {};
    const { ok, stdout } = await this.#run(["eval", "--data=.", "data"], "data");
    const output = parseJson(stdout) as unknown as {
      errors: Fault[];
      result: [{ expressions: [{ value: Attributes }] }];
    };
    if (!ok) throw new OpaFault(output.errors);
    return output.result[0].expressions[0].value;
  }

  /** The value of a Rego term. `modifiers` are its `with` clauses. */
  async evaluate<T>(term: string, modifiers = "", input?: Value): Promise<T> {
    const { result } = await this.call<{ result: [{ value: T }] }>("POST", "/v1/query", {
      query: `value := ${term} ${modifiers}`,
      input,
    });
    return result[0].value;
  }

  /** The texts that variables take while a term is evaluated. */
  async bindings(term: string, input: Value): Promise<Value[]> {
    type Trace = { explanation: { locals: { value: { type: string; value: Value } }[] | null }[] };
    const { explanation } = await this.call<Trace>("POST", "/v1/query?explain=full", { query: term, input });
    const values = explanation.flatMap(({ locals }) => locals ?? []).map(({ value }) => value);
    return values.flatMap(({ type, value }) => (type === "string" ? [value] : []));
  }

  async call<T>(method: string, path: string, body?: string | object): Promise<T> {
    const server = this.#server!;
    const sent = this.#send(method, path, typeof body === "object" ? stringifyJson(body) : body);
    const { status, reply } = await server.answer(sent.catch(() => server.explainEnd()));
    const value = reply === "" ? undefined : parseJson(reply, Number.POSITIVE_INFINITY);
    if (status < 300) return value as T;
    const fault = value as unknown as Fault & { errors?: Fault[] };
    throw new OpaFault(fault.errors ?? [fault]);
  }

  close(): void {
    this.#agent.destroy();
    this.#server?.stop();
    rmSync(this.#folder, { recursive: true, force: true });
  }

  /** The server has no way to disable built-ins, so the compiler refuses them first. Gives the syntax's flags. */
  async #check(): Promise<string[]> {
    const faultsWith = async (flags: string[]): Promise<Fault[]> => {
      const { ok, stderr } = await this.#run([
        "check",
        "--capabilities=capabilities.json",
        "--format=json",
        ...flags,
        "rules",
      ]);
      if (!ok && !stderr.startsWith("{"))
        throw new Problem("unavailable", `opa 1.0 or later is needed: ${stderr.split("\n")[0]}`);
      return ok ? [] : JSON.parse(stderr).errors;
    };
    const isUnparsed = (faults: Fault[]): boolean => faults.some(({ code }) => code === "rego_parse_error");
    const faults = await faultsWith([]);
    if (faults.length === 0) return [];
    const older = await faultsWith(["--v0-compatible"]);
    if (older.length === 0) return ["--v0-compatible"];
    throw new OpaFault(isUnparsed(faults) && !isUnparsed(older) ? older : faults);
  }

  async #ready(): Promise<void> {
    const { stdout } = this.#server!;
    stdout.resume();
    while (!stdout.destroyed && !(await this.#send("GET", "/health").catch(() => undefined))) {
      await setTimeout(10);
    }
  }

  async #send(method: string, path: string, body?: string): Promise<{ status: number; reply: string }> {
    const socketPath = join(this.#folder, "opa.sock");
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      request(
        { socketPath, agent: this.#agent, method, path, headers: { "content-type": "application/json" } },
        resolve,
      )
        .on("error", reject)
        .end(body);
    });
    return { status: response.statusCode!, reply: await text(response) };
  }

  #run(args: string[], folder = ""): ReturnType<typeof runTool> {
    return runTool({ ...this.#launch(["opa", ...args]), cwd: join(this.#folder, folder) });
  }

  #launch(command: string[]): Launch {
    return { name: "opa", command, cwd: this.#folder, timeoutSeconds: this.source.timeoutSeconds };
  }
}
