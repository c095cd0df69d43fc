// Policies, the ownership table and drift rules are written for Terraform. Here they meet Pulumi's resources.
import { expect, test } from "vitest";
import { folderWith, statetape } from "../../../test/harness.ts";
import { encrypted, eventLog, exportOf, resource, step } from "../../../test/pulumi/states.ts";

const TABLE = "aws:ec2/routeTable:RouteTable";
const of = (type, name, outputs, more) => resource(name, outputs, { type, ...more });
const nameOf = ({ address }) => address.split("::").at(-1);

async function stackOf(states, files = {}) {
  const history = states.map((resources, index) => [`history/${index}.json`, exportOf(resources, index + 1)]);
  const options = {
    cwd: folderWith({ ...Object.fromEntries(history), ...files }),
    env: { STATETAPE_DATA: folderWith() },
  };
  const ask = async (line) => (await statetape([...line.split(" "), "--json"], options)).json();
  await ask("import dev history");
  return ask;
}

const refreshOf = (pairs) =>
  eventLog(
    pairs.map(([old, next]) => step("refresh", old, next, { ends: next ? "same" : "delete", planning: true })),
    { hour: 9 },
  );

test("built-in policies judge AWS, Azure and Google resources", async () => {
  const ssh = { fromPort: 22, toPort: 22, protocol: "tcp" };
  const network = [
    of("aws:ec2/subnet:Subnet", "subnet", { vpcId: "vpc-1" }),
    of(TABLE, "table", { vpcId: "vpc-1", routes: [] }),
    of("aws:ec2/routeTableAssociation:RouteTableAssociation", "link", {
      subnetId: "id-subnet",
      routeTableId: "id-table",
    }),
    of("aws:ec2/instance:Instance", "app", { subnetId: "id-subnet" }),
  ];
  const azureRule = {
    name: "ssh",
    priority: 100,
    direction: "Inbound",
    access: "Allow",
    protocol: "Tcp",
    destinationPortRange: "22",
    sourceAddressPrefix: "*",
  };
  const ask = await stackOf([
    network,
    [
      ...network,
      of("aws:ec2/route:Route", "out", {
        routeTableId: "id-table",
        destinationCidrBlock: "0.0.0.0/0",
        gatewayId: "igw-0123abcd",
      }),
      of("aws:ec2/securityGroup:SecurityGroup", "open", { ingress: [{ ...ssh, cidrBlocks: ["0.0.0.0/0"] }] }),
      of("aws:ec2/securityGroup:SecurityGroup", "closed", { ingress: [{ ...ssh, cidrBlocks: ["10.0.0.0/8"] }] }),
      of("aws:ec2/securityGroup:SecurityGroup", "hidden", { ingress: [{ ...ssh, cidrBlocks: [encrypted()] }] }),
      of("azure:network/networkSecurityGroup:NetworkSecurityGroup", "nsg", {
        name: "nsg",
        resourceGroupName: "web",
        securityRules: [azureRule],
      }),
      of("gcp:compute/firewall:Firewall", "firewall", {
        direction: "INGRESS",
        sourceRanges: ["0.0.0.0/0"],
        allows: [{ protocol: "tcp", ports: ["22"] }],
      }),
    ],
  ]);
  const { findings } = await ask("replay aws/no-instance-in-public-subnet */no-open-ssh");
  expect(Object.fromEntries(findings.map((each) => [nameOf(each), `${each.verdict} from ${each.from}`]))).toEqual({
    app: "fail from 2",
    open: "fail from 2",
    hidden: "unknown from 2",
    nsg: "fail from 2",
    firewall: "fail from 2",
  });
});

test("a standalone route explains its table's drift, and a route that nobody declares does not", async () => {
  const inline = (cidrBlock) => ({ cidrBlock, gatewayId: "igw-0123abcd", natGatewayId: "" });
  const table = (...routes) => of(TABLE, "table", { routes });
  const route = of("aws:ec2/route:Route", "out", {
    routeTableId: "id-table",
    destinationCidrBlock: "0.0.0.0/0",
    gatewayId: "igw-0123abcd",
  });
  const ask = await stackOf([[table(), route]], {
    "own.jsonl": refreshOf([
      [table(), table(inline("0.0.0.0/0"))],
      [route, route],
    ]),
    "extra.jsonl": refreshOf([
      [table(), table(inline("0.0.0.0/0"), inline("10.9.0.0/16"))],
      [route, route],
    ]),
  });
  expect(await ask("drift record dev own.jsonl")).toMatchObject({ status: "clean", findings: [] });
  const { status, findings } = await ask("drift record dev extra.jsonl");
  expect([status, findings.map(nameOf)]).toEqual(["drifted", ["table"]]);
  expect(JSON.stringify(findings[0].attributes)).toMatch(/"path":"routes.*10\.9\.0\.0/);
  expect(JSON.stringify(findings[0].attributes)).not.toMatch(/cidr_block/);
});

test("a second Google binding conflicts only on the same role, and the gate sees what preview --json leaves out", async () => {
  const binding = (name, role) => {
    const inputs = { project: "shop", role, members: [`user:${name}@example.com`] };
    return of("gcp:projects/iAMBinding:IAMBinding", name, inputs, { inputs });
  };
  const creating = (role) => {
    const newState = { ...binding("second", role), id: undefined, outputs: undefined };
    return { steps: [{ op: "create", urn: newState.urn, newState }], changeSummary: { create: 1, same: 1 } };
  };
  const ask = await stackOf([[binding("first", "roles/viewer")]], {
    "same.json": creating("roles/viewer"),
    "other.json": creating("roles/editor"),
  });
  expect((await ask("check same.json ownership/no-clobber --stack dev")).findings.map(nameOf)).toContain("second");
  expect((await ask("check other.json ownership/no-clobber --stack dev")).findings).toEqual([]);
});

test("a refresh that finds everything gone is one suspect observation, and the state stays", async () => {
  const buckets = Array.from({ length: 50 }, (_, index) => resource(`b${index}`));
  const ask = await stackOf([buckets], { "gone.jsonl": refreshOf(buckets.map((bucket) => [bucket, null])) });
  expect((await ask("drift record dev gone.jsonl")).findings).toMatchObject([{ kind: "suspect" }]);
  expect((await ask("state dev")).resources).toHaveLength(50);
});

test("a refresh of some targets does not make the stack clean", async () => {
  const [a, b] = [resource("a"), resource("b")];
  const ask = await stackOf([[a, b]], { "some.jsonl": refreshOf([[a, a]]) });
  expect((await ask("drift record dev some.jsonl")).status).toBe("unknown");
});
