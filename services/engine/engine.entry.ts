// `statetape/engine`: all that a program or a custom provider imports.
export { cidrContains, cidrOverlaps, cidrSubnet } from "../../replay/helpers/cidr.ts";
export { type CustomProvider, customProvider } from "../providers/custom-definition.ts";
export { all, type Input, interpolate, type Output, secret } from "./program/output.ts";
export { type ProviderHandle, program, type ResourceOptions, type Stack } from "./program/program.ts";
