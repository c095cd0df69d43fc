import { readFile } from "node:fs/promises";
import { buffer } from "node:stream/consumers";
import { type Command, Option } from "@commander-js/extra-typings";
import type { Status } from "../../../model/drift/status.ts";
import { parseJson } from "../../../model/json.ts";
import { Problem } from "../../../model/problem.ts";
import type { Report, ReportFormat, Result } from "../../drift/schemas.ts";
import { showChecks, showFleet, showReport, showResult, showRules } from "../drift-text.ts";
import { EXIT_FINDINGS, type Invocation } from "../invocation.ts";
import type { AddCommands } from "../program.ts";

/** Not knowing is a failure, so that no script takes it for clean. */
const EXIT: Record<Status, number> = { clean: 0, unknown: 1, drifted: EXIT_FINDINGS };

const mutedOption = (): Option<"--muted"> => new Option("--muted", "list the muted differences, each with its rule");
const formatOption = (): Option<"--format <format>", undefined, undefined, undefined, false, ReportFormat> =>
  new Option("--format <format>", "print a document").choices(["html", "markdown", "json", "csv"] as const);
const sinceOption = (): Option<"--since <time>"> => new Option("--since <time>", "the start of the period");
const untilOption = (): Option<"--until <time>"> => new Option("--until <time>", "its end");

export const addDriftCommands: AddCommands = (program, cli) => {
  const drift = program.command("drift").description("find, report and settle what changed outside deployments");
  addLooking(drift, cli);
  addReporting(drift, cli);
  addDeciding(drift, cli);
};

function printResult(cli: Invocation, result: Result, options: { muted?: true }): void {
  cli.print(result, () => showResult(result, options));
  process.exitCode = EXIT[result.status];
}

function addLooking(drift: Command, cli: Invocation): void {
  drift
    .command("check <stack>")
    .description("look now, as the configuration file says to; it takes no lock")
    .addOption(mutedOption())
    .action(async (stack, options) => {
      const client = await cli.client();
      printResult(cli, await client.call("POST /stacks/{stack}/drift/check", { params: { stack } }), options);
    });

  drift
    .command("record <stack> <file>")
    .description("record a plan's JSON or a Pulumi refresh log; - reads standard input")
    .addOption(mutedOption())
    .action(async (stack, file, options) => {
      const bytes = await (file === "-" ? buffer(process.stdin) : readFile(file)).catch((error) => {
        throw new Problem("invalid", `cannot read ${file}: ${error.message}`);
      });
      const client = await cli.client();
      const result = await client
        .call("POST /stacks/{stack}/drift/record", { params: { stack }, bytes })
        .catch((error) => {
          throw error instanceof Problem && error.kind === "invalid"
            ? new Problem("invalid", `${file}: ${error.message}`)
            : error;
        });
      printResult(cli, result, options);
    });
}

interface ReportOptions {
  since?: string | undefined;
  until?: string | undefined;
  format?: ReportFormat | undefined;
}

function isOneStack(stack: string | undefined): stack is string {
  return stack !== undefined && !/[*?{[]/.test(stack);
}

async function printReport(cli: Invocation, stack: string | undefined, query: ReportOptions): Promise<Status> {
  const { json } = cli.options;
  if (json && (query.format ?? "json") !== "json") throw new Problem("invalid", "give --json or --format, not both");
  const client = await cli.client();
  const response = await (isOneStack(stack)
    ? client.raw("GET /stacks/{stack}/drift/report", { params: { stack }, query })
    : client.raw("GET /drift/report", { query: { ...query, stack: [stack ?? "*"] } }));
  const text = await response.text();
  if (query.format || json) cli.write(text);
  else cli.print(parseJson(text, Infinity) as unknown as Report, showReport);
  return response.headers.get("statetape-drift-status") as Status;
}

function addReporting(drift: Command, cli: Invocation): void {
  drift
    .command("report [stack]")
    .description("show the latest result of a stack or the fleet, without looking again")
    .option("--check <number>", "the result of an earlier check, as `drift checks` lists it")
    .addOption(mutedOption())
    .addOption(sinceOption())
    .addOption(untilOption())
    .addOption(formatOption())
    .action(async (stack, { muted, check, ...options }) => {
      const isReport = Object.keys(options).length > 0;
      if ((muted || check) && (isReport || !isOneStack(stack)))
        throw new Problem("invalid", "--muted and --check are for one stack's result, without a period or format");
      const client = await cli.client();
      if (isReport) process.exitCode = EXIT[await printReport(cli, stack, options)];
      else if (isOneStack(stack)) {
        printResult(cli, await client.call("GET /stacks/{stack}/drift", { params: { stack }, query: { check } }), {
          muted,
        });
      } else {
        const fleet = await client.all("GET /drift", "stacks", { query: { stack: [stack ?? "*"] } });
        cli.print(fleet, showFleet);
        process.exitCode = EXIT[fleet.status];
      }
    });

  drift
    .command("history [stack]")
    .description("list the findings of a stack or the fleet, and how each ended")
    .addOption(sinceOption())
    .addOption(untilOption())
    .addOption(formatOption())
    .action(async (stack, options) => void (await printReport(cli, stack, options)));

  drift
    .command("checks <stack>")
    .description("list a stack's checks over time")
    .addOption(sinceOption())
    .addOption(untilOption())
    .action(async (stack, query) => {
      const client = await cli.client();
      cli.print(
        await client.all("GET /stacks/{stack}/drift/checks", "checks", { params: { stack }, query }),
        showChecks,
      );
    });
}

function addDeciding(drift: Command, cli: Invocation): void {
  drift
    .command("accept <stack> <finding>")
    .description("accept an open finding, by its address or id; it opens again if it changes")
    .requiredOption("--reason <text>", "why")
    .action(async (stack, finding, { reason }) => {
      const client = await cli.client();
      const result = await client.call("POST /stacks/{stack}/drift/accept", {
        params: { stack },
        body: { finding, reason },
      });
      cli.print(result, () => ["Accepted.", ...showResult(result)]);
    });

  drift
    .command("ignore <stack>")
    .description("add a rule that mutes differences; * stands for any text")
    .option("--type <glob>", "the resources' type")
    .option("--address <glob>", "their address")
    .option("--path <glob>", "an attribute, such as tags.LastScan or ingress[*].description")
    .option("--expires <time>", "when it ends")
    .requiredOption("--reason <text>", "why")
    .action(async (stack, body) => {
      const client = await cli.client();
      const result = await client.call("POST /stacks/{stack}/drift/rules", { params: { stack }, body });
      cli.print(result, () => [`Added the rule ${result.id}.`, ...showResult(result)]);
    });

  drift
    .command("unignore <stack> <rule>")
    .description("lift an ignore rule, by its id")
    .action(async (stack, rule) => {
      const client = await cli.client();
      const result = await client.call("DELETE /stacks/{stack}/drift/rules/{rule}", { params: { stack, rule } });
      cli.print(result, () => ["Lifted.", ...showResult(result)]);
    });

  drift
    .command("rules <stack>")
    .description("list a stack's ignore rules")
    .action(async (stack) => {
      const client = await cli.client();
      cli.print(await client.call("GET /stacks/{stack}/drift/rules", { params: { stack } }), showRules);
    });
}
