import { type Attributes, policy } from "../../policy.ts";
import { listOf } from "../exposure.ts";

export default [
  policy({
    name: "aws/require-imdsv2",
    description: "An instance's metadata service needs a session token, or is off",
    types: ["aws_instance"],
    check({ resource, fail }) {
      const options = resource.attributes.metadata_options?.[0];
      if (options?.http_tokens !== "required" && options?.http_endpoint !== "disabled")
        fail("its metadata service answers without a token");
    },
  }),
  policy({
    name: "aws/no-public-http",
    description: "An internet-facing load balancer answers plain HTTP only with a redirect to HTTPS",
    types: ["aws_lb_listener", "aws_alb_listener"],
    check({ resource: { attributes }, graph, fail, unknown }) {
      if (attributes.protocol !== "HTTP") return;
      const isRedirect = (action: Attributes): boolean =>
        action.type === "redirect" && action.redirect?.[0]?.protocol === "HTTPS";
      if (listOf<Attributes>(attributes.default_action).some(isRedirect)) return;
      const [balancer] = ["aws_lb", "aws_alb", "data.aws_lb"].flatMap((type) =>
        graph.where(type, "arn", attributes.load_balancer_arn),
      );
      if (!balancer) unknown("its load balancer is not in this stack");
      else if (!balancer.attributes.internal) fail("it serves plain HTTP to the internet", [balancer]);
    },
  }),
];
