import { showEvents } from "../history-text.ts";
import { localActor } from "../invocation.ts";
import type { AddCommands } from "../program.ts";
import { plural, printable } from "../text.ts";

export const addOperationsCommands: AddCommands = (program, cli) => {
  program
    .command("restore <stack>")
    .description("make an earlier or refused state the current one, as a new deployment")
    .requiredOption("--at <point>", "a deployment's number, v and an event's version, or a time")
    .action(async (stack, { at }) => {
      const client = await cli.client();
      const result = await client.call("POST /stacks/{stack}/restore", { params: { stack }, body: { at } });
      cli.print(
        result,
        ({ deployment, restores }) =>
          `Restored v${restores} as deployment ${deployment}. Your infrastructure has not changed.`,
      );
    });

  program
    .command("unlock <stack>")
    .description("break a stack's lock")
    .action(async (stack) => {
      const client = await cli.client();
      const result = await client.call("DELETE /stacks/{stack}/lock", { params: { stack } });
      cli.print(result, ({ holder }) => (holder ? `Broke the lock of ${holder}.` : `${stack} was not locked.`));
    });

  program
    .command("verify")
    .description("check the log's hash chains")
    .option("--checkpoint <file>", "also check that the log still passes through this signed checkpoint")
    .option("--public-key <file>", "the key that the checkpoint was signed with, from `statetape public-key`")
    .action(async (options) => {
      await cli.requireLog();
      const result =
        (options.checkpoint ?? options.publicKey) === undefined
          ? await (await cli.client()).call("POST /verify")
          : await (await import("../evidence.ts")).verifyCheckpoint(cli, options);
      cli.print(result, ({ ok, streams, commits, damage }) =>
        ok
          ? `The log is intact${options.checkpoint ? ", and agrees with the checkpoint" : ""}: ${plural(commits, "commit")} in ${plural(streams, "stream")}.`
          : damage.map(({ stream, version, reason }) =>
              printable(`${stream}: commit v${version} is damaged: ${reason}.`),
            ),
      );
      if (!result.ok) process.exitCode = 1;
    });

  program
    .command("rebuild")
    .description("make every projection again from the log alone")
    .action(async () => {
      await cli.requireLog();
      const result = await (await cli.client()).call("POST /rebuild");
      cli.print(result, ({ streams }) => `Rebuilt the projections of ${plural(streams, "stream")}.`);
    });

  program
    .command("system-log")
    .description("list the events that belong to no stack: tokens, policies, backups, erasures")
    .action(async () => cli.print(await (await cli.client()).all("GET /system/events", "events"), showEvents));

  program
    .command("erase <stack>")
    .description("make a stack unreadable for good, by destroying its key")
    .requiredOption("--confirm <stack>", "the stack's name again")
    .action(async (stack, query) => {
      const result = await (await cli.client()).call("DELETE /stacks/{stack}", { params: { stack }, query });
      cli.print(result, () => `Erased ${stack}. Backups that were taken before now still hold it.`);
    });

  program
    .command("rotate-key")
    .description("replace the master key; the server must be stopped")
    .action(async () => {
      cli.requireDataFolder("rotate-key");
      await cli.requireLog();
      const { rotateKey } = await import("../../operations/keys.ts");
      cli.print(await rotateKey(await cli.core(), localActor()), ({ fingerprint, file, oldFile }) => [
        `The master key is now ${fingerprint}. ${file ? `Copy ${file} to a safe place.` : "Set STATETAPE_KEY to it."}`,
        `Backups that were taken before now open only with the old key${oldFile ? `, which is now in ${oldFile}` : ""}.`,
      ]);
    });
};
