// The engine with real providers, and real tools beside it.
import { existsSync, mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, it } from "vitest";
import { folderWith, onCleanUp, ROOT, run, serve, statetape } from "../../test/harness.ts";
import { PLUGINS } from "../../test/lab.ts";
import { startMoto } from "../../test/moto.ts";
import { stateOf } from "../../test/states.ts";
import { describeWith } from "../../test/tools.ts";

const example = (name) => join(ROOT, "examples/engine", name);

function project(files, env = {}) {
  const cwd = folderWith({ "statetape.yaml": { pluginDirs: [PLUGINS] }, ...files });
  const cli = async (...args) => {
    const result = await statetape([...args, "--json", "--config", "statetape.yaml"], { cwd, env });
    expect(result.status, result.stderr).toBe(0);
    return result.json();
  };
  const attributes = async () =>
    Object.fromEntries((await cli("state", "s")).resources.map((each) => [each.address, each.attributes]));
  return { cwd, cli, attributes };
}

/** OpenTofu in a folder, with the stack `s` of a server as its backend. */
async function tofuIn(cwd, server, providers, env = {}) {
  const address = `${server.url}/tf/s`;
  const required = Object.fromEntries(
    providers.map((name) => [name, { source: `registry.terraform.io/hashicorp/${name}` }]),
  );
  const http = { address, lock_address: address, unlock_address: address, username: "x", password: server.token };
  writeFileSync(
    join(cwd, "backend.tf.json"),
    JSON.stringify({ terraform: { required_providers: required, backend: { http } } }),
  );
  const tofu = async (...args) => {
    const { status, stdout, stderr } = await run("tofu", [...args, "-no-color"], { cwd, env });
    expect(status, stdout + stderr).toBe(0);
  };
  await tofu("init", `-plugin-dir=${PLUGINS}`);
  return tofu;
}

describeWith(["provider:random", "provider:local"], "the document form", () => {
  const STACK = `
providers: { random: { source: registry.terraform.io/hashicorp/random, config: {} }, local: }
resources:
  local_file.note:
    filename: note.txt
    content: { $concat: [{ $ref: random_pet.b.id }, " in ", { $ref: random_pet.a.keepers.country }] }
  data.local_file.note: { filename: { $ref: local_file.note.filename } }
  random_pet.b: { prefix: { $ref: random_pet.a.id } }
  random_pet.a: { length: 2, keepers: { country: NO, range: { $cidrSubnet: [10.0.0.0/16, 8, 3] }, pin: { $secret: "1234" } } }
outputs: { note: { $ref: data.local_file.note.content } }
`;

  it("resolves references in any order, reads data after what it depends on, and recreates a deleted file", async () => {
    const { cwd, cli, attributes } = project({ "stack.yaml": STACK, "none.json": { resources: {} } });
    const { outputs } = await cli("up", "s", "stack.yaml", "--yes");
    const { "random_pet.a": a, "random_pet.b": b } = await attributes();
    expect([outputs.note, b.prefix]).toEqual([`${b.id} in NO`, a.id]);
    expect(a.keepers).toEqual({ country: "NO", range: "10.0.3.0/24", pin: { $secret: expect.any(String) } });
    expect((await cli("up", "s", "stack.yaml")).status).toBe("unchanged");
    rmSync(join(cwd, "note.txt"));
    expect((await cli("up", "s", "stack.yaml", "--yes")).changes.create).toBe(1);
    expect(readFileSync(join(cwd, "note.txt"), "utf8")).toBe(outputs.note);
    await cli("up", "s", "none.json", "--yes");
    expect([await attributes(), existsSync(join(cwd, "note.txt"))]).toEqual([{}, false]);
  });

  it("creates local files again, however many were deleted", async () => {
    const files = [..."abc"].map((name) => [`local_file.${name}`, { filename: `out/${name}`, content: name }]);
    const { cwd, cli } = project({ "stack.json": { providers: { local: {} }, resources: Object.fromEntries(files) } });
    await cli("up", "s", "stack.json", "--yes");
    rmSync(join(cwd, "out"), { recursive: true });
    expect((await cli("up", "s", "stack.json", "--yes")).changes.create).toBe(3);
  });

  it.each([
    [{ $ref: "random_pet.a.id", more: "x" }, "$ref must be alone"],
    [{ $secert: "x" }, "did you mean $secret?"],
  ])("does not deploy the broken function %j as text", async (keepers, message) => {
    const cwd = folderWith({ "s.json": { providers: { random: {} }, resources: { "random_pet.b": { keepers } } } });
    const { status, stderr } = await statetape(["preview", "s", "s.json", "--plugin-dir", PLUGINS], { cwd });
    expect([status, stderr]).toEqual([1, expect.stringContaining(message)]);
  });

  it("takes aliases, secrets from the environment, JSON text and literal objects", async () => {
    const keepers = { token: { $env: "TOKEN" }, text: { $json: { b: [1], a: { $literal: { $ref: "x" } } } } };
    const stack = {
      providers: { "random.second": null },
      resources: { "random_pet.a": { $provider: "random.second", keepers } },
    };
    const { cli, attributes } = project({ "stack.json": stack }, { TOKEN: "abc" });
    await cli("up", "s", "stack.json", "--yes");
    expect((await attributes())["random_pet.a"].keepers).toEqual({
      token: { $secret: expect.any(String) },
      text: '{"a":{"$ref":"x"},"b":[1]}',
    });
    expect((await cli("state", "s", "--raw")).resources[0].provider).toMatch(/random"\]\.second$/);
  });
});

for (const [language, tool, args] of [
  // conda-forge has the reference implementation only as a Python module.
  [
    "Jsonnet",
    "python3.12",
    ["-c", "import _jsonnet, sys; print(_jsonnet.evaluate_file(sys.argv[1]))", example("pets.jsonnet")],
  ],
  ["CUE", "cue", ["export", example("pets.cue")]],
]) {
  describeWith([tool, "provider:random"], `the ${language} example`, () => {
    it("generates a stack", async () => {
      const { cli, attributes } = project({ "pets.json": (await run(tool, args)).stdout });
      const { outputs } = await cli("up", "s", "pets.json", "--yes");
      expect((await attributes())['random_pet.member["second"]']).toMatchObject({
        prefix: outputs.family,
        keepers: { name: "second" },
      });
    });
  });
}

describeWith(["provider:tls"], "generated types", () => {
  it("make a wrong program an error of the compiler", async () => {
    const { cwd, cli } = project({
      "package.json": { type: "module" },
      "tsconfig.json": {
        extends: join(ROOT, "tsconfig.json"),
        compilerOptions: { typeRoots: [join(ROOT, "node_modules/@types")] },
        include: ["*.ts"],
        exclude: [],
      },
      "stack.ts": `import { interpolate, program } from "statetape/engine";
        import type { Tls } from "./tls.js";
        export default program(({ provider }) => {
          const tls = provider<Tls>("hashicorp/tls");
          const key = tls.resource("tls_private_key", "a", { algorithm: "ED25519", rsa_bits: null });
          const subject = { common_name: interpolate\`\${key.id}.example\` };
          tls.resource("tls_cert_request", "a", { private_key_pem: key.private_key_pem, subject, dns_names: [key.id.apply((id) => id.trim())] });
          if (key) return;
          tls.resource("tls_private_key", "b", { algorithm: "RSA", rsa_bitz: 1 }); // wrong
          tls.resource("tls_private_key", "c", {}); // wrong
          tls.resource("tls_private_key", "d", { algorithm: tls.resource("tls_private_key", "e", { algorithm: "RSA" }).rsa_bits }); // wrong
          tls.resource("tls_private_kye", "f", {}); // wrong
          tls.resource("tls_private_key", "g", { algorithm: "RSA" }).idd; // wrong
        });`,
    });
    mkdirSync(join(cwd, "node_modules"));
    symlinkSync(ROOT, join(cwd, "node_modules/statetape"));
    await cli("types", "hashicorp/tls");
    const { stdout } = await run(join(ROOT, "node_modules/.bin/tsc"), [], { cwd });
    expect(stdout.match(/^\S+\(\d+/gm), stdout).toEqual([9, 10, 11, 12, 13].map((line) => `stack.ts(${line}`));
    expect((await cli("up", "s", "stack.ts", "--yes")).changes.create).toBe(2);
  });
});

describeWith(["tofu", "provider:random"], "a stack shared with OpenTofu", () => {
  const HCL = `
    resource "random_password" "db" { length = 12 }
    resource "random_pet" "app" {
      for_each = toset(["a", "b"])
      keepers  = { secret = random_password.db.result, name = each.key }
    }
    output "password" {
      value     = random_password.db.result
      sensitive = true
    }`;
  const PROGRAM = `export default ({ provider, output }) => {
    const random = provider("random");
    const { result } = random.resource("random_password", "db", { length: 12 });
    for (const name of ["a", "b"]) random.resource("random_pet", \`app["\${name}"]\`, { keepers: { secret: result, name } });
    output("password", result);
  };`;

  it.each(["the engine", "tofu"])("has nothing to change for the other when %s made it", async (first) => {
    const server = await serve();
    const { cwd, cli } = project({ "main.tf": HCL, "stack.ts": PROGRAM }, server.env);
    const tofu = await tofuIn(cwd, server, ["random"]);
    if (first === "tofu") await tofu("apply", "-auto-approve");
    expect((await cli("up", "s", "stack.ts", "--yes")).status).toBe(first === "tofu" ? "unchanged" : "succeeded");
    await tofu("plan", "-detailed-exitcode");
  });
});

describeWith(["tofu", "moto_server", "provider:aws"], "the aws provider", () => {
  const HCL = `
    resource "aws_vpc" "main" {
      cidr_block = "10.0.0.0/16"
      tags       = { Name = "s" }
    }
    resource "aws_internet_gateway" "main" { vpc_id = aws_vpc.main.id }
    resource "aws_route_table" "public" { vpc_id = aws_vpc.main.id }
    resource "aws_route" "internet" {
      route_table_id         = aws_route_table.public.id
      destination_cidr_block = "0.0.0.0/0"
      gateway_id             = aws_internet_gateway.main.id
    }
    resource "aws_subnet" "public" {
      count             = 2
      vpc_id            = aws_vpc.main.id
      availability_zone = ["us-east-1a", "us-east-1b"][count.index]
      cidr_block        = cidrsubnet(aws_vpc.main.cidr_block, 8, count.index)
    }
    resource "aws_route_table_association" "public" {
      count          = 2
      subnet_id      = aws_subnet.public[count.index].id
      route_table_id = aws_route_table.public.id
    }
    resource "aws_security_group" "web" {
      name   = "web"
      vpc_id = aws_vpc.main.id
      dynamic "ingress" {
        for_each = [80, 443]
        content {
          protocol    = "tcp"
          from_port   = ingress.value
          to_port     = ingress.value
          cidr_blocks = ["0.0.0.0/0"]
        }
      }
      egress {
        protocol    = "-1"
        from_port   = 0
        to_port     = 0
        cidr_blocks = [aws_vpc.main.cidr_block]
      }
    }
    resource "aws_instance" "web" {
      ami                    = "ami-12c6146b"
      instance_type          = "t3.micro"
      subnet_id              = aws_subnet.public[0].id
      vpc_security_group_ids = [aws_security_group.web.id]
    }
    output "address" { value = aws_instance.web.private_ip }`;
  let moto, server, made;

  beforeAll(async () => {
    [moto, server] = await Promise.all([startMoto(), serve()]);
    onCleanUp(moto.stop);
    const env = { ...moto.env, ...server.env, AWS_SETTINGS: JSON.stringify(moto.provider), AMI: "ami-12c6146b" };
    made = project({ "main.tf": HCL, "provider.tf.json": { provider: { aws: moto.provider } } }, env);
    expect((await made.cli("up", "s", example("network.ts"), "--yes")).changes.create).toBe(10);
  });

  it("leaves a network in which neither it nor OpenTofu finds anything to change", async () => {
    expect((await made.cli("up", "s", example("network.ts"))).status).toBe("unchanged");
    await (await tofuIn(made.cwd, server, ["aws"], moto.env))("plan", "-detailed-exitcode");
  });

  it("adopts a subnet that exists, and creates one that does not", async () => {
    const { id, vpc_id } = (await made.attributes())["aws_subnet.public[1]"];
    const subnet = (cidr_block) => ({ vpc_id, cidr_block, $options: { retain: true, adopt: { vpc_id, cidr_block } } });
    const resources = { "aws_subnet.found": subnet("10.0.1.0/24"), "aws_subnet.made": subnet("10.0.9.0/24") };
    writeFileSync(
      join(made.cwd, "adopt.json"),
      JSON.stringify({ providers: { aws: { config: moto.provider } }, resources }),
    );
    expect((await made.cli("up", "other", "adopt.json", "--yes")).steps).toMatchObject([
      { importing: true, action: "no-op" },
      { action: "create" },
    ]);
    expect((await made.cli("state", "other")).resources[0].attributes.id).toBe(id);
  });

  it("does not create again what seems gone because it is in another account", async () => {
    const arn = "arn:aws:ssm:us-east-1:999999999999:parameter/a";
    const config = { ...moto.provider, skip_requesting_account_id: false, skip_credentials_validation: false };
    const resources = { "aws_ssm_parameter.a": { name: "/a", type: "String", value: "v" } };
    const { cwd, cli } = project(
      {
        "old.tfstate": stateOf({ "aws_ssm_parameter.a": { id: "/a", name: "/a", arn } }),
        "stack.json": { providers: { aws: { config } }, resources },
      },
      { ...moto.env, ...server.env },
    );
    await cli("import", "far", "old.tfstate");
    const args = ["up", "far", "stack.json", "--yes"];
    const refused = await statetape([...args, "--plugin-dir", PLUGINS], { cwd, env: { ...moto.env, ...server.env } });
    expect([refused.status, refused.stderr]).toEqual([1, expect.stringContaining("another account")]);
    expect((await cli(...args, "--accept-missing")).changes.create).toBe(1);
  });

  it("updates a set of blocks in place, replaces, and destroys", async () => {
    const write = (port, description) => {
      const ingress = [22, port].map((each) => ({
        protocol: "tcp",
        from_port: each,
        to_port: each,
        cidr_blocks: ["10.0.0.0/8"],
      }));
      const resources = {
        "aws_vpc.a": { cidr_block: "10.1.0.0/16" },
        "aws_security_group.a": { name: "a", description, vpc_id: { $ref: "aws_vpc.a.id" }, ingress },
      };
      writeFileSync(
        join(made.cwd, "group.json"),
        JSON.stringify({ providers: { aws: { config: moto.provider } }, resources }),
      );
    };
    const steps = async (operation) =>
      (await made.cli(operation, "group", "group.json", "--yes")).steps.map(({ action }) => action);
    for (const [port, description, actions] of [
      [80, "a", ["create", "create"]],
      [8080, "a", ["update"]],
      [8080, "b", ["replace"]],
      [8080, "b", []],
    ]) {
      write(port, description);
      expect(await steps("up")).toEqual(actions);
    }
    expect(await steps("destroy")).toEqual(["delete", "delete"]);
  });
});
