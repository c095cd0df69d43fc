import { type Command, Option } from "@commander-js/extra-typings";
import { Problem } from "../../../model/problem.ts";
import { LEVELS } from "../../../replay/policy.ts";
import { collect, formatOption, setOption } from "../gate-options.ts";
import type { Invocation } from "../invocation.ts";
import type { AddCommands } from "../program.ts";
import { printable } from "../text.ts";

const POLICY = "files, folders, or published or built-in names such as aws/no-open-ssh";
const STACK = "a stack's name or a glob; may be repeated (default: all)";

const text = (): Promise<typeof import("../replay-text.ts")> => import("../replay-text.ts");

export const addPolicyCommands: AddCommands = (program, cli) => {
  program
    .command("replay")
    .description("run policies over the history, and exit with 2 if they fail")
    .argument("<policy...>", POLICY)
    .option("--stack <stack>", STACK, collect)
    .option("--since <point>", "a time or a deployment's number")
    .option("--until <point>", "a time or a deployment's number")
    .option("--against <policy>", "compare with this older version; may be repeated", collect)
    .addOption(setOption)
    .addOption(formatOption)
    .option("--watch", "replay again whenever a policy's file changes")
    .action(async (policies, options) => {
      // New threads spend about as long compiling as replaying, and a single replay ends before inlining pays off.
      if (!options.watch) (await import("node:v8")).setFlagsFromString("--no-turbo-inlining");
      await (await import("../replay.ts")).replayCommand(cli, policies, options);
    });

  program
    .command("compliance")
    .description("show what fails the published policies now, and exit with 2 if anything does")
    .option("--stack <stack>", STACK, collect)
    .addOption(formatOption)
    .action(async ({ stack: stacks, format }) => {
      const [{ exitStatusOf, printResults }, { showCompliance }] = await Promise.all([import("../replay.ts"), text()]);
      const result = await (await cli.client()).call("GET /compliance", { query: { stacks } });
      const findings = result.stacks.flatMap(({ stack, findings }) =>
        findings.map((finding) => ({ ...finding, stack })),
      );
      if (format) await printResults(cli, { policies: result.policies, findings }, format, () => []);
      else cli.print(result, showCompliance);
      process.exitCode = exitStatusOf(findings);
    });

  addPublishing(program.command("policy").description("publish, list and withdraw policies"), cli);
  addWaivers(program.command("waiver").description("excuse findings, for a reason and for a time"), cli);
  addRecords(program.command("replays").description("list and reproduce earlier replays"), cli);
};

function addPublishing(policy: Command, cli: Invocation): void {
  policy
    .command("list", { isDefault: true })
    .description("list the published and the built-in policies")
    .action(async () => cli.print(await (await cli.client()).call("GET /policies"), (await text()).showPolicies));

  policy
    .command("publish")
    .description("put policies in force, for the gate and for every new deployment")
    .argument("<policy...>", POLICY)
    .option("--stack <stack>", "a stack's name or a glob; may be repeated (default: as before, or all)", collect)
    .addOption(new Option("--level <level>", "whether they block a plan (default: as each says)").choices(LEVELS))
    .addOption(setOption)
    .action(async (args, { stack: stacks, level, set }) => {
      const { policies, analyzers } = await (await import("../../policies/choose.ts")).choosePolicies(args, { set });
      if (analyzers[0]) {
        throw new Problem(
          "invalid",
          `${analyzers[0].name} runs a program; only TypeScript and JSON Schema can be published`,
        );
      }
      const result = await (await cli.client()).call("POST /policies", { body: { policies, stacks, level } });
      cli.print(result, ({ published }) =>
        published.map(({ name, version, changed }) =>
          printable(`${name}@${version} ${changed ? "published" : "is unchanged"}`),
        ),
      );
    });

  policy
    .command("versions <name>")
    .description("list a published policy's versions")
    .action(async (name) => {
      const result = await (await cli.client()).call("GET /policies/versions", { query: { name } });
      cli.print(result, (await text()).showVersions);
    });

  policy
    .command("withdraw <name>")
    .description("end a published policy; its versions stay in the log")
    .action(async (name) => {
      cli.print(await (await cli.client()).call("DELETE /policies", { query: { name } }), () =>
        printable(`${name} withdrawn`),
      );
    });
}

function addWaivers(waiver: Command, cli: Invocation): void {
  waiver
    .command("list", { isDefault: true })
    .description("list the waivers")
    .action(async () => cli.print(await (await cli.client()).call("GET /waivers"), (await text()).showWaivers));

  waiver
    .command("grant")
    .description("excuse a policy's findings")
    .argument("<policy>", "a policy's name; * stands for any text")
    .requiredOption("--stack <stack>", "a stack's name or a glob")
    .option("--address <address>", "a resource or module; * stands for any text (default: all)")
    .requiredOption("--reason <text>", "why")
    .requiredOption("--expires <when>", "a time, a date, or a length such as 30d")
    .action(async (policy, options) => {
      const granted = await (await cli.client()).call("POST /waivers", { body: { policy, ...options } });
      const { showWaivers } = await text();
      cli.print(granted, () => showWaivers({ waivers: [granted] }));
    });

  waiver
    .command("revoke <id>")
    .description("end a waiver now")
    .action(async (id) => {
      cli.print(await (await cli.client()).call("DELETE /waivers/{id}", { params: { id } }), () => `${id} revoked`);
    });
}

function addRecords(replays: Command, cli: Invocation): void {
  replays
    .command("list", { isDefault: true })
    .description("list the recorded replays, newest first")
    .option("--limit <count>", "how many", "50")
    .action(async ({ limit }) => {
      const result = await (await cli.client()).call("GET /replays", { query: { limit: Number(limit) } });
      cli.print(result, (await text()).showReplays);
    });

  replays
    .command("reproduce <id>")
    .description("run a recorded replay again, and exit with 1 if its findings differ")
    .action(async (id) => {
      const result = await (await cli.client()).call("POST /replays/{id}/reproduction", { params: { id } });
      const { showReport } = await text();
      cli.print(result, ({ reproduced, differing, skipped }) => [
        ...showReport(result),
        ...skipped.map((name) => printable(`${name} is an analyzer, and was not run again.`)),
        printable(
          reproduced
            ? "The findings are those recorded."
            : `The findings differ from the record: ${differing.join(", ")}.`,
        ),
      ]);
      if (!result.reproduced) process.exitCode = 1;
    });
}
