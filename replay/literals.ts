/** Any quote may be an opening one: nothing short of a parser can tell. */
const QUOTED = /(?=(["'])((?:(?!\1)[^\\\n]|\\.){1,100})\1)/g;
const MAX_LITERALS = 400;

/** The texts that some code or JSON could compare a value with. If there are too many, the last are kept. */
export function literalsIn(...sources: string[]): string[] {
  const texts = sources.flatMap((source) => Array.from(source.matchAll(QUOTED), (match) => decode(match[2]!)));
  return [...new Set(texts.reverse())].slice(0, MAX_LITERALS);
}

function decode(text: string): string {
  return text.replace(/\\(?:x(\w\w)|u(\w{4})|(.))/g, (_, short, long, plain) => {
    return plain === undefined ? String.fromCharCode(Number.parseInt(short ?? long, 16)) : plain;
  });
}
