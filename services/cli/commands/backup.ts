import { existsSync } from "node:fs";
import { open, rename, rm } from "node:fs/promises";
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
      const response = await (await cli.client()).raw("POST /backup");
      const partial = await open(`${file}.partial`, "w", 0o600);
      try {
        for await (const chunk of response.body!) await partial.appendFile(chunk);
        await partial.sync();
        await rename(`${file}.partial`, file);
      } finally {
        await partial.close();
        await rm(`${file}.partial`, { force: true });
      }
      cli.print({ file, fingerprint: response.headers.get("statetape-key-fingerprint") }, () => `Wrote ${file}.`);
      cli.note(
        `THIS BACKUP CANNOT BE READ WITHOUT THE MASTER KEY (fingerprint ${response.headers.get("statetape-key-fingerprint")}), WHICH IS NOT IN IT.`,
      );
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
      const result = await restoreBackup({ backup: file, data, key: keyFile, env: process.env });
      cli.print(
        result,
        ({ commits, streams }) =>
          `Restored and verified ${plural(commits, "commit")} in ${plural(streams, "stream")} into ${data}.`,
      );
    });
};
