import type { ComponentChildren, VNode } from "preact";
import { useLayoutEffect } from "preact/hooks";
import { printable, showTime } from "../../../cli/text.ts";
import { stackHref } from "../location.ts";

const TONES: Record<string, string> = {
  good: "succeeded clean passing create",
  bad: "failed blocked drifted failing fail error delete deleted high critical",
  warn: "interrupted unknown update changed suspect tainted locked stale started medium",
  info: "running move replace waived",
};

/** The colour of one of the API's words. */
export function toneOf(word: string | undefined): string {
  if (word === undefined) return "";
  return Object.keys(TONES).find((tone) => TONES[tone]!.split(" ").includes(word)) ?? "plain";
}

export function Badge({ word, children }: { word: string; children?: ComponentChildren }): VNode {
  return <span class={`badge ${toneOf(word)}`}>{children ?? word}</span>;
}

/** One of the API's messages, which start in lower case or with a name, and put commands between backticks. */
export function Message({ text }: { text: string }): VNode {
  const capitalised = /^(?:the|an?|there|this|that|it|no|cannot|give|something) /.test(text)
    ? text[0]!.toUpperCase() + text.slice(1)
    : text;
  return (
    <span>
      {capitalised.split(/`([^`]+)`/).map((part, index) => (index % 2 === 0 ? part : <code key={index}>{part}</code>))}
    </span>
  );
}

export function count(number: number, noun: string, nouns = `${noun}s`): string {
  return `${number.toLocaleString("en")} ${number === 1 ? noun : nouns}`;
}

/** The actor, and who the client said was behind it: one token often serves a whole team's CI. */
export function byOf({ actor, who }: { actor: string; who?: string | undefined }): string {
  return who ? `${actor} (${who})` : actor;
}

export function Time({ time }: { time: string }): VNode {
  return <time dateTime={time}>{showTime(time)}</time>;
}

const UNITS = Object.entries({ year: 365 * 86_400, day: 86_400, hour: 3600, minute: 60 });

export function Ago({ time }: { time: string }): VNode {
  const seconds = (Date.now() - Date.parse(time)) / 1000;
  const [unit, length] = UNITS.find(([, length]) => seconds >= length) ?? [];
  return (
    <time dateTime={time} title={showTime(time)}>
      {unit ? `${count(Math.floor(seconds / length!), unit)} ago` : "just now"}
    </time>
  );
}

export function Heading({ title, children }: { title: string; children?: ComponentChildren }): VNode {
  useLayoutEffect(() => {
    document.title = `${title} · statetape`;
  }, [title]);
  return (
    <div class="heading">
      <h1>{title}</h1>
      {children}
    </div>
  );
}

/** A Pulumi URN's own name, without its stack, project and types. Any other address is short already. */
export function shortName(address: string): string {
  return (address.startsWith("urn:") && address.split("::").slice(3).join("::")) || address;
}

/** An address or an attribute's path, which wraps between its steps. */
export function Name({ text }: { text: string }): VNode {
  return (
    <code>
      {printable(text)
        .split(/(?=[.[])/)
        .map((step, index) => [index > 0 && <wbr key="break" />, step])}
    </code>
  );
}

interface AddressProps {
  stack: string;
  address: string;
  deposed?: string | undefined;
  at?: string | number | undefined;
}

export function Address({ stack, address, deposed, at }: AddressProps): VNode {
  if (address === "") return <span class="muted">the whole stack</span>;
  const isUrn = shortName(address) !== address;
  return (
    <span>
      <a href={stackHref(stack, "resource", { address, at })} title={isUrn ? address : undefined}>
        <Name text={shortName(address)} />
      </a>
      {isUrn && <code class="muted"> {printable(address.split("::")[2]!.split("$").at(-1)!)}</code>}
      {deposed && <Badge word="deposed">deposed {deposed}</Badge>}
    </span>
  );
}

export function DeploymentLink({ stack, number }: { stack: string; number: number }): VNode {
  return <a href={stackHref(stack, "changes", { at: number })}>#{number}</a>;
}
