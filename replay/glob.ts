/** `*` stands for any text, and all else for itself: addresses are full of brackets, quotes and slashes. */
export function matchesGlob(glob: string, text: string): boolean {
  const [first, ...parts] = glob.split("*");
  const last = parts.pop();
  if (last === undefined) return glob === text;
  if (!text.startsWith(first!)) return false;
  let end = first!.length;
  for (const part of parts) {
    const start = text.indexOf(part, end);
    if (start < 0) return false;
    end = start + part.length;
  }
  return text.length - last.length >= end && text.endsWith(last);
}
