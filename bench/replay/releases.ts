// It reads `tags` of every resource, and two changes in three are to `tags`.
import { policy } from "statetape/policy";

export default policy({
  name: "releases",
  types: ["*"],
  check({ resource, fail }) {
    if (resource.attributes.tags?.Release?.endsWith("0")) fail("its release is withdrawn");
  },
});
