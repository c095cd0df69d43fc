// A channel's URL is a credential, so no error here repeats what a library or a receiver said.
import { createHmac } from "node:crypto";
import { stringifyJson } from "../../../model/json.ts";
import { Problem } from "../../../model/problem.ts";
import { reportAsHtml } from "../report/html.ts";
import type { Channel, Credential } from "../settings.ts";
import type { Message } from "./message.ts";
import { proseOf } from "./prose.ts";

const TIMEOUT_MS = 15_000;
const SLACK = { header: 150, section: 3000, sections: 45 };

export async function send(
  { webhook, slack, email }: Channel,
  message: Message,
  env: NodeJS.ProcessEnv,
): Promise<void> {
  const read = (credential: Credential): string => {
    const text = typeof credential === "string" ? credential : env[credential.env];
    if (text) return text;
    throw new Problem("invalid", `the environment variable ${(credential as { env: string }).env} is not set`);
  };
  if (webhook) await sendSigned(read(webhook.url), read(webhook.secret), message);
  if (slack) await post(read(slack.url), JSON.stringify(slackMessage(message)));
  if (email) await sendEmail({ ...email, smtp: read(email.smtp) }, message);
}

/** The time is signed too, so that a receiver can refuse a request that is played again later. */
function sendSigned(url: string, secret: string, message: Message): Promise<void> {
  const [body, time] = [stringifyJson(message), String(Math.floor(Date.now() / 1000))];
  const signature = createHmac("sha256", secret).update(`${time}.${body}`).digest("hex");
  return post(url, body, {
    "statetape-id": message.id,
    "statetape-timestamp": time,
    "statetape-signature": `sha256=${signature}`,
  });
}

async function post(url: string, body: string, headers: Record<string, string> = {}): Promise<void> {
  const response = await fetch(url, {
    method: "POST",
    body,
    headers: { "content-type": "application/json", ...headers },
    redirect: "manual",
    signal: AbortSignal.timeout(TIMEOUT_MS),
  }).catch(({ name, cause }) => {
    throw new Problem(
      "unavailable",
      `the request failed: ${name === "TimeoutError" ? "no answer" : (cause?.code ?? "check the URL")}`,
    );
  });
  await response.body?.cancel();
  if (!response.ok) throw new Problem("unavailable", `the receiver answered with status ${response.status}`);
}

/** Plain text blocks, so that no tag or name can mention a channel or become a link. */
function slackMessage(message: Message): object {
  const { subject, paragraphs } = proseOf(message);
  const escaped = (text: string): string =>
    text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
  const block = (type: "header" | "section", text: string): object => ({
    type,
    text: { type: "plain_text", text: escaped(text).slice(0, SLACK[type]), emoji: false },
  });
  const rest = paragraphs.length > SLACK.sections ? ["… and more: see `statetape drift history`"] : [];
  const sections = [...paragraphs.slice(0, SLACK.sections), ...rest].map((text) => block("section", text));
  return { text: escaped(subject), blocks: [block("header", subject), ...sections] };
}

async function sendEmail(
  { smtp, from, to }: { smtp: string; from: string; to: string[] },
  message: Message,
): Promise<void> {
  if (!/^smtps?:\/\/./.test(smtp)) throw new Problem("invalid", "write smtp as smtp://HOST:PORT or smtps://HOST:PORT");
  const { createTransport } = await import("nodemailer");
  const { subject, paragraphs } = proseOf(message);
  try {
    const url = new URL(smtp);
    for (const phase of ["connection", "greeting", "socket"]) url.searchParams.set(`${phase}Timeout`, `${TIMEOUT_MS}`);
    await createTransport(url.href).sendMail({
      ...{ from, to, subject, messageId: `<${message.id}@statetape>` },
      text: `${paragraphs.join("\n\n")}\n`,
      html: message.type === "drift.digest" ? reportAsHtml(message) : undefined,
    });
  } catch (error) {
    const { code = "no reason", responseCode = "" } = error as { code?: string; responseCode?: number };
    throw new Problem("unavailable", `the mail was not taken: ${code} ${responseCode}`.trim());
  }
}
