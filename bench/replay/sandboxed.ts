// The same three policies as a user's own file, so that all of them run in the sandbox.
import version from "../../examples/policies/version-never-decreases.ts";
import routing from "../../replay/builtin/aws/routing.ts";
import groups from "../../replay/builtin/aws/security-groups.ts";

const NAMES = ["aws/no-instance-in-public-subnet", "aws/no-open-ssh"];

export default [...[...routing, ...groups].filter(({ name }) => NAMES.includes(name)), version];
