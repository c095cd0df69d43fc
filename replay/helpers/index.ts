export { cidrContains, cidrOverlaps, cidrSubnet, isCidr } from "./cidr.ts";
export { compareVersions, isVersion } from "./version.ts";
