import { type Attributes, policy } from "../../policy.ts";
import { listOf } from "../exposure.ts";
import { admitsAnyone, allowances } from "./iam-document.ts";

function wildcardsIn(document: string | undefined): string[] {
  const actionsOf = ({ Action, NotAction }: Attributes): string[] =>
    NotAction ? ["all but a few actions"] : listOf(Action).filter((action) => action === "*" || action.endsWith(":*"));
  return allowances(document).flatMap((statement) =>
    statement.NotResource || listOf(statement.Resource).includes("*") ? actionsOf(statement) : [],
  );
}

export default [
  policy({
    name: "aws/no-wildcard-iam",
    description: "No IAM policy allows every action, or every action of a service, on every resource",
    severity: "high",
    types: ["aws_iam_policy", "aws_iam_role", "aws_iam_role_policy", "aws_iam_user_policy", "aws_iam_group_policy"],
    check({ resource, graph, fail, maybe }) {
      const report = (document: string | undefined, subject: string): void => {
        const actions = wildcardsIn(document);
        if (actions.length > 0) fail(`${subject} allows ${actions.join(", ")} on every resource`);
      };
      if (resource.type !== "aws_iam_role") return report(resource.attributes.policy, "it");
      for (const child of graph.children(resource, "inline_policy")) {
        // A standalone policy is checked as a resource of its own.
        if (!child.resource) maybe(() => report(child.value.policy, `its inline policy ${child.value.name}`));
      }
    },
  }),
  policy({
    name: "aws/no-public-role",
    description: "No role can be assumed by any AWS account",
    severity: "critical",
    types: ["aws_iam_role"],
    check({ resource, fail }) {
      if (allowances(resource.attributes.assume_role_policy).some(admitsAnyone)) fail("anyone can assume it");
    },
  }),
];
