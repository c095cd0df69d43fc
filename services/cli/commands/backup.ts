import { createWriteStream, existsSync } from "node:fs";
import { rename, rm } from "node:fs/promises";
import { pipeline } from "node:stream/promises";
import { Problem } from "../../../model/problem.ts";
import type { AddCommands } from "../program.ts";
import { plural } from "../text.ts";

export const addBackupCommands: AddCommands = (program, cli) => {
  const backup = program.command("backup").description("take and restore backups");

  backup
    .command("create <file>")
    .description("copy the log while it is in use; the copy does not hold the master key")
    .action(async (file) => {
      if (existsSync(file)) throw new Problem("conflict", `${file} exists already`);
      await cli.requireLog();
      const response = await (await cli.client()).raw("POST /backup");
      const partial = `${file}.partial`;
      try {
        await pipeline(response.body!, createWriteStream(partial, { mode: 0o600, flush: true }));
        await rename(partial, file);
      } finally {
        await rm(partial, { force: true });
      }
      const fingerprint = response.headers.get("statetape-key-fingerprint");
      cli.print({ file, fingerprint }, () => `Wrote ${file}.`);
      cli.note(`THIS BACKUP CANNOT BE READ WITHOUT THE MASTER KEY (fingerprint ${fingerprint}), WHICH IS NOT IN IT.`);
      cli.note("Keep a copy of the data folder's master.key, or of STATETAPE_KEY, somewhere else.");
    });

  backup
    .command("restore <file>")
    .description("make a new data folder from a backup and its master key")
    .option("--key-file <file>", "the master key that the backup was taken under")
    .action(async (file, { keyFile }) => {
      cli.requireDataFolder("backup restore");
      const { restoreBackup } = await import("../../operations/backup.ts");
      const { data } = cli.options;
      const result = await restoreBackup({ backup: file, data, keyFile, env: process.env });
      cli.print(
        result,
        ({ commits, streams }) =>
          `Restored and verified ${plural(commits, "commit")} in ${plural(streams, "stream")} into ${data}.`,
      );
    });
};
