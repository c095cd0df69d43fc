// statetape replay examples/policies/version-never-decreases.ts
import { compareVersions, policy } from "statetape/policy";

export default policy({
  name: "version-never-decreases",
  description: "An instance's AppVersion tag never goes down",
  types: ["aws_instance"],
  check({ resource, previous, fail }) {
    // `previous` follows the instance through moves and replacements.
    const before = previous?.attributes.tags?.AppVersion;
    if (!before) return;
    const now = resource.attributes.tags?.AppVersion;
    if (now && compareVersions(now, before) < 0) fail(`AppVersion went from ${before} back to ${now}`);
  },
});
