import { showBlame, showDiff, showEvents, showHistory, showStacks, showState } from "../history-text.ts";
import { formatOption, printListing } from "../listing.ts";
import type { AddCommands } from "../program.ts";

const AT = "a deployment's number, v and an event's version, or a time";

export const addHistoryCommands: AddCommands = (program, cli) => {
  program
    .command("stacks")
    .description("list the stacks")
    .action(async () => cli.print(await (await cli.client()).all("GET /stacks", "stacks"), showStacks));

  program
    .command("state <stack>")
    .description("show a stack's resources, now or at any point")
    .option("--at <point>", AT)
    .option("--type <type>", "only resources of this type, with their attributes")
    .option("--address <address>", "only this resource or module, with its attributes")
    .option("--raw", "print the bytes as they were written, secrets included; this is logged")
    .action(async (stack, { raw, ...query }) => {
      const client = await cli.client();
      if (raw) {
        const response = await client.raw("GET /stacks/{stack}/state/raw", { params: { stack }, query });
        for await (const chunk of response.body!) cli.write(chunk);
        return;
      }
      const page = (more: object) =>
        client.call("GET /stacks/{stack}/state", { params: { stack }, query: { ...query, limit: 5000, ...more } });
      const { next, ...state } = await page({});
      // Later pages name the version, so that a deployment in between cannot mix two states.
      for (let cursor = next; cursor !== undefined; ) {
        const more = await page({ cursor, at: `v${state.at.version}` });
        state.resources.push(...more.resources);
        cursor = more.next;
      }
      cli.print(state, () => showState(state, { attributes: Boolean(query.type ?? query.address) }));
    });

  program
    .command("log <stack>")
    .description("list a stack's events")
    .option("--type <type>", "a type or its first word: resource.applied, lock")
    .option("--address <address>", "a resource or module")
    .option("--actor <name>", "a token's name")
    .option("--deployment <number>", "a deployment's number or id")
    .option("--since <time>", "not before this time")
    .option("--until <time>", "not after this time; a bare date includes that day")
    .addOption(formatOption())
    .action((stack, query) =>
      printListing(cli, "GET /stacks/{stack}/events", "events", { params: { stack }, query }, showEvents),
    );

  program
    .command("diff <stack>")
    .description("show what changed between two points")
    .argument("<from>", AT)
    .argument("[to]", "the same; the default is now")
    .action(async (stack, from, to) => {
      const client = await cli.client();
      cli.print(
        await client.all("GET /stacks/{stack}/diff", "changes", { params: { stack }, query: { from, to } }),
        showDiff,
      );
    });

  program
    .command("history <stack> <address>")
    .description("show a resource's changes, across its moves")
    .action(async (stack, address) => {
      const client = await cli.client();
      cli.print(
        await client.all("GET /stacks/{stack}/history", "changes", { params: { stack }, query: { address } }),
        showHistory,
      );
    });

  program
    .command("blame <stack> <address>")
    .description("show which deployment last changed each attribute of a resource")
    .option("--at <point>", AT)
    .action(async (stack, address, { at }) => {
      const client = await cli.client();
      cli.print(
        await client.call("GET /stacks/{stack}/blame", { params: { stack }, query: { address, at } }),
        showBlame,
      );
    });
};
