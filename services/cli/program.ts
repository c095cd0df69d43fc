import { Command, CommanderError, Option } from "@commander-js/extra-typings";
import { Problem } from "../../model/problem.ts";
import manifest from "../../package.json" with { type: "json" };
import { describeFailure } from "../server-log.ts";
import { addAuditCommands } from "./commands/audit.ts";
import { addBackupCommands } from "./commands/backup.ts";
import { addClusterCommands } from "./commands/cluster.ts";
import { addDriftCommands } from "./commands/drift.ts";
import { addEngineCommands } from "./commands/engine.ts";
import { addGateCommands } from "./commands/gate.ts";
import { addHistoryCommands } from "./commands/history.ts";
import { addOperationsCommands } from "./commands/operations.ts";
import { addPolicyCommands } from "./commands/policies.ts";
import { addRecordCommands } from "./commands/record.ts";
import { addServeCommand } from "./commands/serve.ts";
import { addTokenCommands } from "./commands/tokens.ts";
import { Invocation } from "./invocation.ts";
import { printable } from "./text.ts";

/** Adds commands. It runs for every command line, so its module imports what the actions need lazily. */
export type AddCommands = (program: Command, cli: Invocation) => void;

const GROUPS: [heading: string, ...AddCommands[]][] = [
  ["Record:", addServeCommand, addRecordCommands],
  ["Ask:", addHistoryCommands, addAuditCommands],
  ["Policies:", addPolicyCommands, addGateCommands],
  ["Drift:", addDriftCommands],
  ["Engine:", addEngineCommands],
  ["Operate:", addTokenCommands, addOperationsCommands, addBackupCommands, addClusterCommands],
];

export async function main(argv: string[]): Promise<void> {
  const program = new Command("statetape")
    .description(manifest.description)
    .version(manifest.version)
    .addOption(new Option("--data <dir>", "the data folder (default: .statetape)").env("STATETAPE_DATA"))
    .addOption(
      new Option("--server <url>", "a server to use in its place, with STATETAPE_TOKEN").env("STATETAPE_SERVER"),
    )
    .addOption(new Option("--config <file>", "the configuration file").env("STATETAPE_CONFIG"))
    .option("--json", "print one JSON document")
    .configureHelp({ showGlobalOptions: true })
    .showHelpAfterError("(add --help to see how it is used)")
    .exitOverride();

  const cli = new Invocation(() => {
    const { data, server, ...rest } = program.opts();
    const typed = (name: "data" | "server"): boolean => program.getOptionValueSource(name) === "cli";
    if (typed("data") && typed("server")) throw new Problem("invalid", "give --data or --server, not both");
    return { ...rest, data: data || ".statetape", server: typed("data") ? undefined : server || undefined };
  });
  for (const [heading, ...adders] of GROUPS) {
    program.commandsGroup(heading);
    for (const add of adders) add(program as unknown as Command, cli);
  }

  try {
    await program.parseAsync(argv);
  } catch (error) {
    process.exitCode = error instanceof CommanderError ? error.exitCode : 1;
    const message = error instanceof CommanderError ? error.message : describeFailure(error);
    if (!(error instanceof CommanderError))
      process.stderr.write(`error: ${message.split("\n").map(printable).join("\n")}\n`);
    if (process.exitCode !== 0 && program.opts().json && !cli.hasPrinted) {
      process.stdout.write(
        `${JSON.stringify({ error: { kind: error instanceof Problem ? error.kind : "invalid", message } })}\n`,
      );
    }
  } finally {
    await cli.close();
  }
}
