import { Problem } from "../../../model/problem.ts";
import { blockOption, collect, setOption, unknownOption } from "../gate-options.ts";
import type { Invocation } from "../invocation.ts";
import type { AddCommands } from "../program.ts";
import { plural, printable } from "../text.ts";

export const addRecordCommands: AddCommands = (program, cli) => {
  program
    .command("import <stack>")
    .description("add past deployments from states, plans and -json streams, or from the versions in an S3 bucket")
    .argument("<path...>", "files, a folder of them, a folder with a subfolder for each deployment, or s3://BUCKET/KEY")
    .option("--dry-run", "S3: list the stacks and their new versions, and import nothing")
    .option("--workspace-prefix <prefix>", "S3: the backend's workspace_key_prefix (default: env:)")
    .option("--endpoint <url>", "S3: another service that speaks its protocol")
    .option("--region <region>", "S3: the bucket's region")
    .option("--profile <name>", "S3: the AWS profile to take credentials from")
    .action(async (stack, paths, options) => {
      if (!paths.some((path) => path.startsWith("s3://"))) {
        if (Object.keys(options).length > 0) throw new Problem("invalid", "these options are for s3:// alone");
        return importFiles(cli, stack, paths).finally(() => cli.progress());
      }
      if (paths.length > 1)
        throw new Problem("invalid", "give an s3:// location by itself; a prefix imports many keys");
      const { importFromBucket } = await import("../import-bucket.ts");
      await importFromBucket(cli, { ...options, stack, source: paths[0]! });
    });

  program
    .command("run <stack>")
    .description("plan, gate, approve and apply with tofu, terraform or pulumi, and record each step")
    .argument("<command...>", "after --, for example: tofu apply")
    .option(
      "--policy <policy>",
      "a file, folder or name to gate with; may be repeated (default: the published policies)",
      collect,
    )
    .addOption(setOption)
    .addOption(unknownOption)
    .addOption(blockOption)
    .option("--markdown <file>", "write the gate's result there, for a pull request")
    .option("--claim <name=text>", "note something about the run; may be repeated", collect)
    .action(async (stack, command, flags) => (await import("../run.ts")).run(cli, stack, command, flags));

  program
    .command("flush")
    .description("send what runs spooled while they could not reach the server")
    .action(async () => (await import("../run.ts")).flush(cli));
};

async function importFiles(cli: Invocation, stack: string, paths: string[]): Promise<void> {
  const [{ surveyPaths }, { sendRuns }] = await Promise.all([
    import("../../record/import/local-files.ts"),
    import("../../record/import/send.ts"),
  ]);
  cli.progress("Checking the files");
  const client = await cli.client();
  const { maxFileBytes } = await client.call("GET /limits");
  const { runs, skipped } = surveyPaths(paths, maxFileBytes, stack);
  const sent = await sendRuns(client, stack, runs, (done) => cli.progress(`Imported ${done} of ${runs.length}`));
  const { deployments: total } = await client.call("GET /stacks/{stack}", { params: { stack } });
  cli.progress();
  cli.print({ ...sent, skipped }, ({ deployments, files }) => [
    ...skipped.map((cause) => printable(`Skipped ${cause}.`)),
    `Added ${plural(deployments, "deployment")}${files > 0 ? ` and ${plural(files, "plan or stream", "plans and streams")}` : ""} to ${stack}, which has ${total}.`,
  ]);
}
