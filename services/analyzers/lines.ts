import { Problem } from "../../model/problem.ts";

const MAX_LINE_BYTES = 500_000_000;

/** The lines of a stream, read only as fast as they are taken. */
export async function* linesOf(stream: AsyncIterable<Uint8Array>, limit = MAX_LINE_BYTES): AsyncGenerator<string> {
  let [pending, size]: [Uint8Array[], number] = [[], 0];
  for await (const chunk of stream) {
    let from = 0;
    for (let end = chunk.indexOf(10); end >= 0; end = chunk.indexOf(10, from)) {
      yield Buffer.concat([...pending, chunk.subarray(from, end)]).toString();
      [pending, size, from] = [[], 0, end + 1];
    }
    pending.push(chunk.subarray(from));
    size += chunk.length - from;
    if (size > limit) throw new Problem("too-large", `a line is longer than the limit of ${limit / 1e6} MB`);
  }
}
