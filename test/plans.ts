/** Marks a planned value as unknown. With an expression such as `aws_vpc.a.id`, the configuration refers to that. */
export const afterApply = (expression) => ({ $afterApply: expression ?? null });

/**
 * The JSON of a Terraform plan, from `{before, after, actions, declares}` by address. The actions follow from the two
 * sides unless they are given, and `{same}` stands for both. `declares` lists arguments that the configuration sets.
 */
export function planOf(resources, header = {}) {
  const [prior, changes, blocks] = [[], [], []];
  for (const [address, { same, before = same, after = same, actions, declares = [], ...more }] of Object.entries(
    resources,
  )) {
    const [type, name] = address.split(".");
    const entry = {
      address,
      mode: "managed",
      type,
      name,
      provider_name: `registry.terraform.io/hashicorp/${type.split("_")[0]}`,
    };
    const unknown = Object.entries(after ?? {}).filter(([, value]) => value?.$afterApply !== undefined);
    const references = unknown.flatMap(([key, { $afterApply: text }]) =>
      text ? [[key, { references: [text, text.replace(/\.\w+$/, "")] }]] : [],
    );
    const change = {
      actions: actions ?? [
        !before ? "create" : !after ? "delete" : JSON.stringify(before) === JSON.stringify(after) ? "no-op" : "update",
      ],
      before: before ?? null,
      after: after ? { ...after, ...Object.fromEntries(unknown.map(([key]) => [key, undefined])) } : null,
      after_unknown: Object.fromEntries(unknown.map(([key]) => [key, true])),
    };
    if (before) prior.push({ ...entry, values: before });
    changes.push({ ...entry, ...more, change });
    if (after)
      blocks.push({ ...entry, expressions: Object.fromEntries([...declares.map((key) => [key, {}]), ...references]) });
  }
  return Buffer.from(
    JSON.stringify({
      format_version: "1.2",
      prior_state: { values: { root_module: { resources: prior } } },
      resource_changes: changes,
      configuration: { root_module: { resources: blocks } },
      ...header,
    }),
  );
}
