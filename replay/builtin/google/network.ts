import { type Attributes, type Policy, policy } from "../../policy.ts";
import { includesPort, isInternet, listOf, RDP, SSH } from "../exposure.ts";

const FIREWALL = "google_compute_firewall";
const DEFAULT_PRIORITY = 1000;

/** The ranges of the whole internet for which a firewall's `allow` or `deny` list covers a port. */
function internetSources(firewall: Attributes, list: string, port: number): string[] {
  const covers = ({ protocol, ports }: Attributes): boolean =>
    ["tcp", "6", "all"].includes(protocol.toLowerCase()) &&
    (listOf(ports).length === 0 || listOf(ports).some((range) => includesPort(range, port)));
  if (firewall.disabled || !listOf<Attributes>(firewall[list]).some(covers)) return [];
  const sources = listOf(firewall.source_ranges).filter(isInternet);
  return sources.length > 0 && firewall.direction !== "EGRESS" ? sources : [];
}

/** The last part of a name, an id or a self link. */
const networkOf = ({ network }: Attributes): string => network.split("/").at(-1);

function overrules(denial: Attributes, allowance: Attributes, port: number, source: string): boolean {
  const appliesToAll = ["target_tags", "target_service_accounts"].every((name) => listOf(denial[name]).length === 0);
  return (
    appliesToAll &&
    internetSources(denial, "deny", port).includes(source) &&
    (denial.priority ?? DEFAULT_PRIORITY) <= (allowance.priority ?? DEFAULT_PRIORITY) &&
    networkOf(denial) === networkOf(allowance) &&
    denial.project === allowance.project
  );
}

function closedPorts(name: string, what: string, ports: number[]): Policy<{ ports: number[] }> {
  return policy({
    name,
    description: `No firewall rule admits ${what} from the whole internet, once priorities are applied`,
    severity: "high",
    types: [FIREWALL],
    config: { ports },
    check({ resource: { attributes }, graph, config, fail }) {
      for (const port of config.ports) {
        const isOpen = (source: string): boolean =>
          !graph.all(FIREWALL).some((other) => overrules(other.attributes, attributes, port, source));
        const source = internetSources(attributes, "allow", port).find(isOpen);
        if (source) fail(`tcp/${port} is open to ${source}`);
      }
    },
  });
}

export default [
  closedPorts("google/no-open-ssh", "SSH", [SSH]),
  closedPorts("google/no-open-rdp", "Remote Desktop", [RDP]),
  policy({
    name: "google/no-open-database",
    description: "No Cloud SQL instance with a public address admits the whole internet",
    severity: "high",
    types: ["google_sql_database_instance"],
    check({ resource, fail }) {
      const access = resource.attributes.settings?.[0]?.ip_configuration?.[0];
      if (access?.ipv4_enabled === false) return;
      const open = listOf<Attributes>(access?.authorized_networks).find(({ value }) => isInternet(value));
      if (open) fail(`it admits ${open.value}`);
    },
  }),
];
