// Makes a fresh clone runnable: installs the locked dependencies if they are missing or out of date.
import { execSync } from "node:child_process";
import { statSync } from "node:fs";

const modified = (file) => statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0;

if (modified("node_modules/.package-lock.json") < modified("package-lock.json")) {
  console.error("Installing dependencies. Where SQLite has to be compiled, this takes a minute or two.");
  execSync("npm ci --include=dev", { stdio: ["ignore", 2, 2] });
}
