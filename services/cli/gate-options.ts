// The options that the commands which run policies share.
import { Option } from "@commander-js/extra-typings";

export const collect = (item: string, items: string[] = []): string[] => [...items, item];

export const setOption = new Option(
  "--set <name=value>",
  "replace a default of the policies' configuration; may be repeated",
).argParser<string[]>(collect);

export const unknownOption = new Option("--unknown <what>", "what an unknown verdict does (default: warn)").choices([
  "warn",
  "block",
] as const);

export const blockOption = new Option("--block <which>", "which findings block (default: introduced)").choices([
  "introduced",
  "all",
] as const);

export const formatOption = new Option("--format <format>", "print for another program").choices([
  "csv",
  "markdown",
  "sarif",
  "junit",
] as const);
