export function isUnder(address: string, prefix: string): boolean {
  return address.startsWith(prefix) && (address.length === prefix.length || ".[".includes(address[prefix.length]!));
}

/** A filter names a resource, its instances or its module, or has `*` for any text. No filter matches everything. */
export function matchesAddress(address: string, filter: string | undefined): boolean {
  return filter === undefined || isUnder(address, filter) || matchesText(address, filter);
}

/** `*` stands for any text. Brackets are common in addresses, so nothing else is special. */
export function matchesText(text: string, filter: string | undefined): boolean {
  if (filter === undefined || !filter.includes("*")) return text === (filter ?? text);
  const [first, ...parts] = filter.split("*");
  const last = parts.pop()!;
  let at = first!.length;
  for (const part of parts) {
    at = text.indexOf(part, at);
    if (at < 0) return false;
    at += part.length;
  }
  return text.startsWith(first!) && text.endsWith(last) && at <= text.length - last.length;
}
