import { InvalidArgumentError, Option } from "@commander-js/extra-typings";
import type { AddCommands } from "../program.ts";

function parsePort(text: string): number {
  if (/^\d{1,5}$/.test(text) && Number(text) < 65536) return Number(text);
  throw new InvalidArgumentError("A port is a number up to 65535.");
}

export const addServeCommand: AddCommands = (program, cli) => {
  program
    .command("serve")
    .description("run the service: the state backend, the API, the web UI and the schedules")
    .addOption(
      new Option("--port <number>", "0 picks a free one").env("STATETAPE_PORT").argParser(parsePort).default(4780),
    )
    .addOption(new Option("--host <address>", "where to listen").env("STATETAPE_HOST").default("127.0.0.1"))
    .option("--tls-cert <file>", "serve HTTPS with this certificate, in PEM")
    .option("--tls-key <file>", "the certificate's private key")
    .option("--demo", "load an example history, as the stack demo-shop")
    .action(async (options) => (await import("../serve.ts")).serve(cli, options));
};
