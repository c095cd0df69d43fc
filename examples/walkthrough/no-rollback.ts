import { compareVersions, policy } from "statetape/policy";

export default policy({
  name: "no-rollback",
  types: ["terraform_data"],
  check({ resource, previous, fail }) {
    const [before, now] = [previous?.attributes.input, resource.attributes.input];
    if (before && compareVersions(now, before) < 0) fail(`the release went from ${before} back to ${now}`);
  },
});
