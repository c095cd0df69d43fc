// Real resources in the AWS emulator, made by OpenTofu: cells of a VPC, a security group and its rule, a bucket and a role.
import { execFile } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { PLUGINS, toolEnv } from "./lab.ts";

export interface Moto {
  pid: number;
  url: string;
  env: NodeJS.ProcessEnv;
  provider: object;
  stop(): Promise<void>;
}

interface Block {
  module: string;
  type: string;
  instances: { attributes: { id: string } }[];
}

const REQUIRED = { required_providers: { aws: { source: "registry.terraform.io/hashicorp/aws" } } };
const expression = (text: string) => `\${${text}}`;
const NAME = `cell-${expression("var.name")}`;
const TRUST = {
  Version: "2012-10-17",
  Statement: [{ Effect: "Allow", Action: "sts:AssumeRole", Principal: { Service: "ec2.amazonaws.com" } }],
};

const CELL = {
  terraform: REQUIRED,
  variable: { name: {} },
  resource: {
    aws_vpc: { this: { cidr_block: "10.0.0.0/16", tags: { Owner: "shop" } } },
    aws_security_group: { this: { name: NAME, vpc_id: expression("aws_vpc.this.id") } },
    aws_vpc_security_group_ingress_rule: {
      this: {
        security_group_id: expression("aws_security_group.this.id"),
        ip_protocol: "tcp",
        from_port: 443,
        to_port: 443,
        cidr_ipv4: "10.0.0.0/8",
      },
    },
    aws_s3_bucket: { this: { bucket: NAME } },
    aws_iam_role: { this: { name: NAME, assume_role_policy: JSON.stringify(TRUST) } },
  },
};

/** Applies `count` cells from an empty folder. */
export async function createCells(moto: Moto, folder: string, count: number) {
  const root = {
    terraform: REQUIRED,
    provider: { aws: moto.provider },
    variable: { cells: { type: "set(string)" } },
    module: { cell: { source: "./cell", for_each: expression("var.cells"), name: expression("each.key") } },
  };
  mkdirSync(join(folder, "cell"));
  writeFileSync(join(folder, "cell/main.tf.json"), JSON.stringify(CELL));
  writeFileSync(join(folder, "main.tf.json"), JSON.stringify(root));
  const options = { cwd: folder, env: { ...toolEnv, ...moto.env }, maxBuffer: 2 ** 28 };
  const tofu = async (...args: string[]) => (await promisify(execFile)("tofu", args, options)).stdout;
  const only = (cells: number[]) => `-var=cells=${JSON.stringify(cells.map(String))}`;
  await tofu("init", `-plugin-dir=${PLUGINS}`);
  await tofu("apply", "-auto-approve", "-parallelism=30", only([...Array(count).keys()]));
  const whole = JSON.parse(readFileSync(join(folder, "terraform.tfstate"), "utf8"));
  const resourcesOf = (cell: number): Block[] =>
    whole.resources.filter(({ module }: Block) => module === `module.cell["${cell}"]`);
  const idOf = (type: string) => resourcesOf(0).find((resource) => resource.type === type)!.instances[0]!.attributes.id;

  return {
    tofu,
    /** A state with only these cells, and the arguments with which tofu takes it for the whole stack. */
    stack(cells: number[]) {
      const file = join(folder, `${cells[0]}-${cells.length}.tfstate`);
      writeFileSync(file, JSON.stringify({ ...whole, resources: cells.flatMap(resourcesOf) }));
      return { file, args: [`-state=${file}`, only(cells)] };
    },
    /** In cell 0, as someone at the console would: retags the VPC, and opens SSH to the world. */
    async meddle() {
      await ec2(moto, {
        Action: "CreateTags",
        "ResourceId.1": idOf("aws_vpc"),
        "Tag.1.Key": "Owner",
        "Tag.1.Value": "oncall",
      });
      const ssh = { IpProtocol: "tcp", FromPort: "22", ToPort: "22", CidrIp: "0.0.0.0/0" };
      await ec2(moto, { Action: "AuthorizeSecurityGroupIngress", GroupId: idOf("aws_security_group"), ...ssh });
    },
  };
}

async function ec2(moto: Moto, parameters: Record<string, string>) {
  // The emulator checks no signature, but reads the service and region from it.
  const authorization =
    "AWS4-HMAC-SHA256 Credential=test/20260101/us-east-1/ec2/aws4_request, SignedHeaders=host, Signature=0";
  const body = new URLSearchParams({ Version: "2016-11-15", ...parameters });
  const response = await fetch(moto.url, { method: "POST", headers: { authorization }, body });
  if (!response.ok) throw new Error(await response.text());
}
