// The last step of the build.
import { writeFileSync } from "node:fs";
import { bundleOwn } from "./bundle.ts";
import { OWN_BUNDLES, ownBundleFile } from "./own-bundles.ts";

for (const [name, file] of Object.entries(OWN_BUNDLES)) {
  const { code, map } = await bundleOwn(file);
  writeFileSync(ownBundleFile(name), JSON.stringify({ code, map }));
}
