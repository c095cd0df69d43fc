import type { AddCommands } from "../program.ts";
import { plural, printable } from "../text.ts";

/** The most that a server can be configured to take. */
const MAX_FILE_BYTES = 2e9;

export const addRecordCommands: AddCommands = (program, cli) => {
  program
    .command("import <stack>")
    .description("add past deployments from states, plans and -json streams")
    .argument("<path...>", "files, a folder of them, or a folder with a subfolder for each deployment")
    .action(async (stack, paths) => {
      const [{ surveyPaths }, { sendRuns }] = await Promise.all([
        import("../../record/import/local-files.ts"),
        import("../../record/import/send.ts"),
      ]);
      cli.progress("Checking the files");
      const { runs, skipped } = surveyPaths(paths, MAX_FILE_BYTES);
      const client = await cli.client();
      const sent = await sendRuns(client, stack, runs, (done) => cli.progress(`Imported ${done} of ${runs.length}`));
      const { deployments: total } = await client.call("GET /stacks/{stack}", { params: { stack } });
      cli.progress();
      cli.print({ ...sent, skipped }, ({ deployments, files }) => [
        ...skipped.map((name) => printable(`Skipped ${name}: it is not a state, plan or stream.`)),
        `Added ${plural(deployments, "deployment")}${files > 0 ? ` and ${plural(files, "plan or stream", "plans and streams")}` : ""} to ${stack}, which has ${total}.`,
      ]);
    });
};
