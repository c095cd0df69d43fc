import { spawn } from "node:child_process";
import { mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { Problem } from "../../model/problem.ts";
import type { Binary } from "./binaries.ts";
import type { Protocol } from "./messages.ts";

/** A public constant, by which a plugin knows that it was not started by hand. */
const COOKIE = "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2";
const START_SECONDS = 60;
/** A socket's whole path is limited to about 100 bytes. */
const MAX_TEMP_PATH = 60;

/**
 * A plugin outlives its parent, so a shell stands between them and kills it when its own input ends. The system closes
 * that pipe however statetape dies. The plugin's stderr holds decrypted secrets, and blocks it if unread: it is discarded.
 */
const KEEPER = `"$0" </dev/null & exec >/dev/null; read _; kill -9 $!; wait; rm -rf "$1"`;

export interface PluginProcess {
  /** Resolves when the plugin listens. */
  ready: Promise<{ protocol: Protocol; socket: string }>;
  readonly alive: boolean;
  stop(): Promise<void>;
}

export function startProcess(binary: Binary, env: NodeJS.ProcessEnv): PluginProcess {
  // Whoever can open the socket can use the provider's credentials, and only the owner can enter this folder.
  const folder = mkdtempSync(join(tmpdir().length > MAX_TEMP_PATH ? "/tmp" : tmpdir(), "statetape-plugin-"));
  const keeper = spawn("/bin/sh", ["-c", KEEPER, binary.path, folder], {
    env: environment(binary, env, folder),
    stdio: ["pipe", "pipe", "ignore"],
    // A signal to the whole group, as from Ctrl-C, must not take the shell away from its plugin.
    detached: true,
  });
  const closed = new Promise<void>((resolve) => keeper.on("close", () => resolve()).on("error", () => resolve()));
  const stop = (): Promise<void> => {
    keeper.stdin.destroy();
    return closed;
  };
  const ready = new Promise<Awaited<PluginProcess["ready"]>>((resolve, reject) => {
    const fail = (cause: string): void => {
      clearTimeout(timer);
      reject(new Problem("unavailable", `the provider ${binary.name} ${binary.version} ${cause}`));
      stop();
    };
    const timer = setTimeout(fail, START_SECONDS * 1000, `did not start within ${START_SECONDS} s`);
    createInterface(keeper.stdout)
      .once("line", (line) => {
        const [, protocol, socket] = /^1\|([56])\|unix\|([^|]+)\|grpc(?:\||$)/.exec(line) ?? [];
        if (!socket) return fail("does not speak plugin protocol 5 or 6");
        clearTimeout(timer);
        resolve({ protocol: Number(protocol) as Protocol, socket });
      })
      .once("close", () => fail(`exited as it started; check that ${binary.path} can be run`));
  });
  return {
    ready,
    stop,
    get alive() {
      return !keeper.stdin.destroyed;
    },
  };
}

function environment({ name }: Binary, env: NodeJS.ProcessEnv, folder: string): NodeJS.ProcessEnv {
  // The master key is none of a plugin's business, and its logs must not reach a file.
  const inherited = Object.entries(env).filter(
    ([variable]) => !/^(?:STATETAPE_|TF_LOG|TF_ACC_LOG|PLUGIN_)/.test(variable),
  );
  return {
    ...Object.fromEntries(inherited),
    TF_PLUGIN_MAGIC_COOKIE: COOKIE,
    PLUGIN_PROTOCOL_VERSIONS: "5,6",
    PLUGIN_UNIX_SOCKET_DIR: folder,
    TF_LOG_SDK: "off",
    [`TF_LOG_PROVIDER_${name.toUpperCase().replaceAll("-", "_")}`]: "off",
  };
}
