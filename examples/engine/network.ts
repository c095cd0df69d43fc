// A VPC with a public subnet in each of two zones, and an instance. AWS_REGION and the credentials come from the
// environment, and AWS_SETTINGS can hold more of the provider's settings as JSON.
import { cidrSubnet, program } from "statetape/engine";

export default program(async ({ name, provider, output }) => {
  const aws = provider("hashicorp/aws", JSON.parse(process.env.AWS_SETTINGS ?? "{}"));
  const zones: string[] = (await aws.lookup("aws_availability_zones", {})).names;

  const vpc = aws.resource("aws_vpc", "main", { cidr_block: "10.0.0.0/16", tags: { Name: name } });
  const gateway = aws.resource("aws_internet_gateway", "main", { vpc_id: vpc.id });
  const table = aws.resource("aws_route_table", "public", { vpc_id: vpc.id });
  aws.resource("aws_route", "internet", {
    route_table_id: table.id,
    destination_cidr_block: "0.0.0.0/0",
    gateway_id: gateway.id,
  });

  const subnets = zones.slice(0, 2).map((zone, index) => {
    const subnet = aws.resource("aws_subnet", `public[${index}]`, {
      vpc_id: vpc.id,
      availability_zone: zone,
      cidr_block: vpc.cidr_block.apply((range: string) => cidrSubnet(range, 8, index)),
    });
    aws.resource("aws_route_table_association", `public[${index}]`, { subnet_id: subnet.id, route_table_id: table.id });
    return subnet;
  });

  const group = aws.resource("aws_security_group", "web", {
    name: "web",
    vpc_id: vpc.id,
    ingress: [80, 443].map((port) => ({ protocol: "tcp", from_port: port, to_port: port, cidr_blocks: ["0.0.0.0/0"] })),
    egress: { protocol: "-1", from_port: 0, to_port: 0, cidr_blocks: [vpc.cidr_block] },
  });
  const web = aws.resource("aws_instance", "web", {
    ami: process.env.AMI,
    instance_type: "t3.micro",
    subnet_id: subnets[0].id,
    vpc_security_group_ids: [group.id],
  });
  output("address", web.private_ip);
});
