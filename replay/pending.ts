import { Unknown } from "../model/value.ts";

/**
 * A value that a plan does not know yet, but that is certain to be the same wherever it has the same `name`, and to
 * differ from every other: the id of a resource that is still to be created. Policies can compare and join on it.
 */
export class Pending extends Unknown {
  constructor(readonly name: string) {
    super();
  }
}
