// The program that the server itself knows for a stack. It never comes through the API.
import type { Core } from "../core.ts";
import { demoProgram } from "../demo/live-stack.ts";
import { hostOf } from "../providers/host.ts";
import type { Providers } from "./providers.ts";
import { engineSettings } from "./settings.ts";

export function programFileOf(core: Core, stack: string): string | undefined {
  const { engine } = core.config.stack(stack, engineSettings);
  return engine ? core.config.path(engine.program) : demoProgram(core, stack);
}

/** Runs the stack's program, if it has one, to learn its providers' settings. */
export async function providersOfProgram(core: Core, stack: string): Promise<Pick<Providers, "spec"> | undefined> {
  const file = programFileOf(core, stack);
  if (file === undefined) return undefined;
  const [{ loadProgram }, { buildGraph }, { Providers }] = await Promise.all([
    import("./program/load.ts"),
    import("./program/graph.ts"),
    import("./providers.ts"),
  ]);
  const providers = new Providers(hostOf(core.config, core.folder, core.env), "lazy");
  try {
    await buildGraph(await loadProgram(file, providers.host.limits), stack, providers);
    return providers;
  } finally {
    await providers.close();
  }
}
