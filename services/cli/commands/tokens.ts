import { Option } from "@commander-js/extra-typings";
import { ROLES } from "../../../model/events.ts";
import { collect } from "../gate-options.ts";
import type { AddCommands } from "../program.ts";
import { plural, showTime, table } from "../text.ts";

export const addTokenCommands: AddCommands = (program, cli) => {
  const token = program.command("token").description("create, list and revoke tokens");

  token
    .command("create <name>")
    .description("create a token and print it; its name is the actor of what it does")
    .addOption(new Option("--role <role>", "what it may do").choices(ROLES).default("reader" as const))
    .option("--stack <stack>", "limit it to a stack or glob; can be repeated", collect)
    .action(async (name, { role, stack: stacks }) => {
      const client = await cli.client();
      cli.print(await client.call("POST /tokens", { body: { name, role, stacks } }), (created) => created.token);
    });

  token
    .command("list")
    .description("list the tokens")
    .action(async () => {
      const client = await cli.client();
      cli.print(await client.all("GET /tokens", "tokens"), ({ tokens }) =>
        table([
          ["ID", "NAME", "ROLE", "STACKS", "CREATED", "REVOKED"],
          ...tokens.map(({ id, name, role, stacks, created, revoked }) => [
            id,
            name,
            role,
            stacks?.join(", ") ?? "all",
            showTime(created),
            showTime(revoked),
          ]),
        ]),
      );
    });

  token
    .command("revoke <id-or-name>")
    .description("revoke the token with an id, or every token with a name")
    .action(async (idOrName) => {
      const client = await cli.client();
      const result = await client.call("DELETE /tokens/{token}", { params: { token: idOrName } });
      cli.print(result, ({ revoked }) => `Revoked ${plural(revoked.length, "token")}.`);
    });
};
