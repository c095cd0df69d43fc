import { blockOption, formatOption, setOption, unknownOption } from "../gate-options.ts";
import { EXIT_FINDINGS } from "../invocation.ts";
import type { AddCommands } from "../program.ts";

export const addGateCommands: AddCommands = (program, cli) => {
  program
    .command("check")
    .description("run policies on a plan, and exit with 2 if they block it")
    .argument("<plan>", "the output of `show -json PLANFILE`, or of `pulumi preview --json`; - for standard input")
    .argument("[policy...]", "files, folders, or published or built-in names (default: the published policies)")
    .option("--stack <stack>", "use this stack's history, published policies and waivers")
    .addOption(setOption)
    .addOption(unknownOption)
    .addOption(blockOption)
    .addOption(formatOption)
    .action(async (file, policies, { format, ...options }) => {
      const [client, { checkPlan, readPlanFile }, { gateText }] = await Promise.all([
        cli.policyClient("gate"),
        import("../../gate/send.ts"),
        import("../../gate/text.ts"),
      ]);
      const plan = await readPlanFile(file);
      const result = await checkPlan(client, { ...options, plan, policies });
      if (format === undefined || cli.options.json) cli.print(result, gateText);
      else cli.write((await import("../../gate/formats.ts")).formatGate(format, result));
      if (result.status === "blocked") process.exitCode = EXIT_FINDINGS;
    });
};
