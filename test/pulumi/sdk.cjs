// Pulumi's SDK is installed as a dependency of its policy package.
module.exports = require("node:module").createRequire(require.resolve("@pulumi/policy"));
