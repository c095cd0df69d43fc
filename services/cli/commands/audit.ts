import { Option } from "@commander-js/extra-typings";
import { OUTCOMES, SOURCES } from "../../../model/events.ts";
import { ACTIONS, MODES } from "../../../model/resource.ts";
import { showChanges, showFound, showGraph } from "../audit-text.ts";
import { collect } from "../gate-options.ts";
import { showDeployments } from "../history-text.ts";
import { formatOption, printListing, printStream } from "../listing.ts";
import type { AddCommands } from "../program.ts";

const STACKS = "only this stack or glob; can be repeated";
const TYPE = "a resource type; * stands for any text";
const ADDRESS = "a resource or module; * stands for any text";
const ACTOR = "a token's name, or who ran it";
const SINCE = "not before this time";
const UNTIL = "not after this time; a bare date includes that day";

export const addAuditCommands: AddCommands = (program, cli) => {
  addSearchCommands(program, cli);

  program
    .command("graph <stack>")
    .description("show the dependency graph, or a resource's dependencies and blast radius")
    .argument("[address]", ADDRESS)
    .option("--at <point>", "a deployment's number, v and an event's version, or a time")
    .addOption(new Option("--dependencies", "only what it depends on").conflicts("dependents"))
    .option("--dependents", "only what depends on it: its blast radius")
    .option("--depth <steps>", "follow at most this many edges")
    .option("--group", "show the instances of each resource as one")
    .option("--across", "follow ids into other stacks; the default with an address")
    .option("--no-across", "stay in this stack")
    .addOption(new Option("--format <format>", "print a drawing").choices(["dot", "mermaid"] as const))
    .action(async (stack, address, { dependencies, dependents, depth, ...options }) => {
      const direction = dependencies ? "dependencies" : dependents ? "dependents" : "both";
      const input = { params: { stack }, query: { ...options, address, direction, depth: depth as never } } as const;
      if (options.format) return printStream(cli, "GET /stacks/{stack}/graph", input);
      const graph = await (await cli.client()).call("GET /stacks/{stack}/graph", input);
      cli.print(graph, () => showGraph(graph, { isWhole: address === undefined }));
    });

  program
    .command("feed")
    .description("print events as they happen; with --json, one document to a line")
    .option("--stack <stack>", STACKS, collect)
    .option("--type <type>", "a type or its first word: resource.applied, lock")
    .option("--after <id>", "resume after the event with this id, or from the `start`")
    .action(async (query) => (await import("../feed.ts")).followFeed(cli, query));

  addEvidenceCommands(program, cli);
};

const addSearchCommands: AddCommands = (program, cli) => {
  program
    .command("find")
    .description("find resources across stacks: now, at a time, or ever")
    .option("--type <type>", TYPE)
    .option("--address <address>", ADDRESS)
    .addOption(new Option("--mode <mode>", "only resources of this mode").choices(MODES))
    .option("--id <id>", "an id or ARN")
    .option("--where <path=value>", "like 'ingress[*].from_port=22'; can be repeated", collect)
    .option("--tag <name=value>", "a tag or label; can be repeated", collect)
    .option("--value <value>", "a value at any path")
    .option("--stack <stack>", STACKS, collect)
    .option("--at <time>", "at this time; with one stack, also a deployment's number")
    .option("--ever", "at any time")
    .option("--since <time>", "at any time from this one on")
    .option("--until <time>", "at any time up to this one; a bare date includes that day")
    .addOption(formatOption())
    .action((query) => printListing(cli, "GET /find", "resources", { query }, showFound));

  program
    .command("changes")
    .description("list the changes to resources across stacks, newest first")
    .option("--stack <stack>", STACKS, collect)
    .option("--since <time>", SINCE)
    .option("--until <time>", UNTIL)
    .option("--actor <name>", ACTOR)
    .option("--action <action>", `${ACTIONS.join(", ")}; can be repeated`, collect)
    .option("--type <type>", TYPE)
    .option("--address <address>", ADDRESS)
    .option("--path <path>", "only changes at or under this attribute, like tags or 'ingress[*].cidr_blocks'")
    .addOption(formatOption())
    .action(({ action, ...query }) =>
      printListing(cli, "GET /changes", "changes", { query: { ...query, action: action as never } }, (result) =>
        showChanges(result, query.path),
      ),
    );

  program
    .command("deployments [stack]")
    .description("list the deployments of a stack, or of all")
    .option("--since <time>", SINCE)
    .option("--until <time>", UNTIL)
    .option("--actor <name>", ACTOR)
    .option("--commit <hash>", "a commit's hash, or its start")
    .addOption(new Option("--outcome <outcome>", "how they ended").choices(OUTCOMES))
    .addOption(new Option("--source <source>", "how they were recorded").choices(SOURCES))
    .addOption(formatOption())
    .action(async (stack, options) => {
      const query = { ...options, stack: stack === undefined ? stack : [stack] };
      if (options.format) return printStream(cli, "GET /deployments", { query });
      const result = await (await cli.client()).all("GET /deployments", "deployments", { query });
      const isOneStack = result.deployments.every((deployment) => deployment.stack === stack);
      if (isOneStack) result.deployments.sort((a, b) => a.number - b.number);
      cli.print(result, showDeployments);
    });
};

const addEvidenceCommands: AddCommands = (program, cli) => {
  program
    .command("public-key")
    .description("print the key that checkpoints and evidence are verified with")
    .action(async () =>
      cli.print(await (await cli.client()).call("GET /public-key"), ({ publicKey }) => publicKey.trim()),
    );

  program
    .command("checkpoint")
    .description("print a signed checkpoint of the log, to keep elsewhere")
    .action(async () =>
      cli.print(await (await cli.client()).call("GET /checkpoint"), (signed) => JSON.stringify(signed, undefined, 2)),
    );

  const evidence = program.command("evidence").description("export and verify signed evidence for an auditor");
  evidence
    .command("export <stack>")
    .description("write a stack's evidence for a period, as one signed HTML file")
    .option("--since <time>", SINCE)
    .option("--until <time>", UNTIL)
    .option("--output <file>", "where to write it (default: STACK-evidence.html)")
    .action(async (stack, options) => (await import("../evidence.ts")).exportEvidence(cli, stack, options));
  evidence
    .command("verify <file>")
    .description("check an evidence file; it needs no server and no data folder")
    .requiredOption("--public-key <file>", "the key, from `statetape public-key`")
    .action(async (file, { publicKey }) => (await import("../evidence.ts")).checkEvidence(cli, file, publicKey));
};
