import type { Attributes } from "../../model/value.ts";
import { coerceBlock } from "./coerce.ts";
import type { Provider } from "./provider.ts";

const IDENTITY = "aws_caller_identity";

/**
 * Whether the provider is signed in to an account that none of the resources' ARNs name. There each reads as deleted,
 * with no error, and a stack can be too small for that to look suspect.
 */
export async function isInAnotherAccount(
  provider: Provider,
  settings: Attributes,
  identifiers: unknown[],
): Promise<boolean> {
  const schema = provider.schemas.find("data", IDENTITY);
  // These say that the account cannot be asked for, as with an emulator.
  const mayAsk = [settings.skip_requesting_account_id, settings.skip_credentials_validation].every(
    (skip) => String(skip) !== "true",
  );
  const accounts = identifiers.flatMap((id) => /^arn:(?:[^:]*:){3}(\d{12}):/.exec(String(id))?.[1] ?? []);
  if (!schema || !mayAsk || accounts.length === 0) return false;
  const { account_id } = await provider.readData(IDENTITY, coerceBlock(schema, {}));
  return !accounts.includes(String(account_id));
}
