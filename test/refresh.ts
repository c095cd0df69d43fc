/**
 * The JSON of a refresh-only plan, from attributes by address. In `observed`, null is a resource that is gone, and
 * attributes are laid over the stored ones.
 */
export function refreshOf(stored, observed = {}, more = {}) {
  const named = (address) => {
    const [type, name] = address.split(".");
    return {
      address,
      mode: "managed",
      type,
      name,
      provider_name: `registry.terraform.io/hashicorp/${type.split("_")[0]}`,
    };
  };
  const now = (address) => (observed[address] === null ? null : { ...stored[address], ...observed[address] });
  const resources = Object.keys(stored).flatMap((address) =>
    now(address) ? { ...named(address), values: now(address) } : [],
  );
  return {
    format_version: "1.2",
    planned_values: {},
    prior_state: { values: { root_module: { resources } } },
    resource_drift: Object.keys(observed).map((address) => ({
      ...named(address),
      change: { actions: [now(address) ? "update" : "delete"], before: stored[address], after: now(address) },
    })),
    ...more,
  };
}

/** One stack's drift routes. */
export function driftOf({ client }, stack) {
  const params = { stack };
  return {
    record: (file) =>
      client.call("POST /stacks/{stack}/drift/record", {
        params,
        bytes: Buffer.from(typeof file === "string" ? file : JSON.stringify(file)),
      }),
    check: () => client.call("POST /stacks/{stack}/drift/check", { params }),
    result: () => client.call("GET /stacks/{stack}/drift", { params }),
    accept: (finding, reason) =>
      client.call("POST /stacks/{stack}/drift/accept", { params, body: { finding, reason } }),
    ignore: (body) => client.call("POST /stacks/{stack}/drift/rules", { params, body }),
    unignore: (rule) => client.call("DELETE /stacks/{stack}/drift/rules/{rule}", { params: { stack, rule } }),
    /** Oldest first. */
    findings: async (query) =>
      (await client.all("GET /stacks/{stack}/drift/findings", "findings", { params, query })).findings.reverse(),
    checks: async () => (await client.all("GET /stacks/{stack}/drift/checks", "checks", { params })).checks.reverse(),
  };
}
