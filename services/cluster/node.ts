import { hostname } from "node:os";

/** This process, as it is known to the consumer group and in the leases that it takes. */
export const NODE = `${hostname()} ${process.pid}`;
