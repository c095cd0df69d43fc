// The signature covers the page as it is read, as well as the data in it, so that the two cannot differ.
import { parseJson, stringifyJson } from "../../../model/json.ts";
import { Problem } from "../../../model/problem.ts";
import type { Evidence } from "./evidence.ts";
import { checkSignature, type KeyPair, signText } from "./signing.ts";

const DATA_START = '<script type="application/json" id="evidence">';
const DATA_END = "</script>\n";
const SIGNATURE_START = "<!-- Ed25519 signature of all that is above: ";
const SIGNATURE = new RegExp(`^${SIGNATURE_START}([\\w+/]{86}==) -->\\s*$`);

export function signEvidence(page: string, evidence: Evidence, key: KeyPair): string {
  const text = `${page}${DATA_START}${stringifyJson(evidence).replaceAll("<", "\\u003c")}${DATA_END}`;
  return `${text}${SIGNATURE_START}${signText(text, key)} -->\n`;
}

/** Gives the evidence in a file, if the key signed it. Line ends may have been converted on its way. */
export function verifyEvidence(file: string, publicKey: string): Evidence {
  const whole = file.replaceAll("\r\n", "\n");
  const end = whole.lastIndexOf(SIGNATURE_START);
  const [, signature] = (end >= 0 && SIGNATURE.exec(whole.slice(end))) || [];
  if (!signature)
    throw new Problem("invalid", "it does not end with a signature: it is not evidence, or has been cut or added to");
  const text = whole.slice(0, end);
  checkSignature(text, signature, publicKey, "the evidence");
  return parseJson(
    text.slice(text.lastIndexOf(DATA_START) + DATA_START.length, -DATA_END.length),
  ) as unknown as Evidence;
}
