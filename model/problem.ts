export type ProblemKind =
  | "invalid"
  | "unauthenticated"
  | "forbidden"
  | "not-found"
  | "conflict"
  | "too-large"
  | "too-many"
  | "opaque"
  | "damaged"
  | "unavailable";

/** An expected failure. Its message is shown to users, so it names the cause and never quotes a value from a state. */
export class Problem extends Error {
  constructor(
    readonly kind: ProblemKind,
    message: string,
  ) {
    super(message);
  }
}

/** Runs `work`, and puts `subject` (a file's name, say) in front of any problem that it reports. */
export function about<T>(subject: string, work: () => T): T {
  try {
    return work();
  } catch (error) {
    throw error instanceof Problem ? new Problem(error.kind, `${subject}: ${error.message}`) : error;
  }
}
