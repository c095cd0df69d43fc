// conda-forge has Pulumi's engine but not its Node.js host. The SDK has a server that speaks the same protocol.
const Module = require("node:module");
const { join, resolve } = require("node:path");
const sdk = require("./sdk.cjs");

process.env.NODE_PATH = join(sdk.resolve("@pulumi/pulumi"), "../../..");
Module._initPaths();

const grpc = sdk("@grpc/grpc-js");
const { LanguageServer } = sdk("@pulumi/pulumi/automation/server");
const server = new grpc.Server();
server.addService(
  sdk("@pulumi/pulumi/proto/language_grpc_pb").LanguageRuntimeService,
  new LanguageServer(async () => require(resolve("index.cjs"))),
);
server.bindAsync("127.0.0.1:0", grpc.ServerCredentials.createInsecure(), (_, port) => console.log(`${port}`));
