import { Problem } from "../../../model/problem.ts";
import type { Store } from "../../log/store.ts";
import type { AddCommands } from "../program.ts";
import { table } from "../text.ts";

export const addClusterCommands: AddCommands = (program, cli) => {
  const cluster = program.command("cluster").description("move the log to Kafka and back; stop every server first");

  const printHeads = (store: Store, message: string): void => {
    const heads = store
      .heads()
      .map(({ name, version, head }) => ({ stream: name, version, hash: head.toString("hex") }));
    cli.print({ heads }, () => [message, "", ...table([["STREAM", "VERSION", "HASH"], ...heads.map(Object.values)])]);
  };

  cluster
    .command("join")
    .description("move the data folder's log to the configured topic, which must be empty")
    .action(async () => {
      cli.requireDataFolder("cluster join");
      await cli.requireLog();
      const core = await cli.core({ joining: true });
      printHeads(
        core.history.store,
        "The log is in Kafka, and this data folder is a node. Give every node the same master key.",
      );
    });

  cluster
    .command("leave")
    .description("catch up with the topic, and make the data folder a log of its own")
    .action(async () => {
      cli.requireDataFolder("cluster leave");
      const [{ isClustered, leaveCluster }, core] = await Promise.all([import("../../cluster/open.ts"), cli.core()]);
      if (!isClustered(core.history.store)) throw new Problem("invalid", "the data folder is not a node of a cluster");
      await core.log.close();
      leaveCluster(core);
      printHeads(core.history.store, "The data folder has the whole log. Take `kafka` out of the configuration.");
    });
};
