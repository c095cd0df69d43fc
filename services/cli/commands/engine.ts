import { Option } from "@commander-js/extra-typings";
import type { Operation } from "../../engine/change.ts";
import { collect } from "../gate-options.ts";
import type { AddCommands } from "../program.ts";

const DESCRIPTIONS: Record<Operation, string> = {
  preview: "show what `up` would do",
  up: "make the infrastructure what a program declares",
  refresh: "bring a stack's state up to date with what exists",
  destroy: "delete everything in a stack",
};

const pluginDir = (): Option<"--plugin-dir <dir>", undefined, undefined, string[]> =>
  new Option("--plugin-dir <dir>", "look for providers here as well as in pluginDirs").argParser(collect);

export const addEngineCommands: AddCommands = (program, cli) => {
  for (const operation of Object.keys(DESCRIPTIONS) as Operation[]) {
    const command = program
      .command(`${operation} <stack>`)
      .description(DESCRIPTIONS[operation])
      .argument("<program>", "a TypeScript or JavaScript file, or a document in JSON or YAML")
      .option("-y, --yes", "do not ask for approval")
      .option("--settle <address>", "say that an interrupted creation left nothing behind", collect)
      .option("--accept-missing", "go on even if most resources have disappeared")
      .addOption(pluginDir())
      .action(async (stack, file, options) =>
        (await import("../../engine/command.ts")).runCommand(cli, operation, { stack, file }, options),
      );
    if (operation !== "refresh") command.option("--no-refresh", "trust the state, and do not read what exists first");
  }

  program
    .command("types <provider>")
    .description("generate TypeScript types from a provider's schema")
    .argument("[type...]", "names or globs of resource types and data sources (default: all)")
    .option("--out <file>", "where to write them (default: NAME.d.ts)")
    .option("--provider-version <version>", "default: the newest that is found")
    .addOption(pluginDir())
    .action(async (source, types, options) =>
      (await import("../../engine/command.ts")).writeTypes(cli, source, { ...options, types }),
    );
};
