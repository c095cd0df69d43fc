import type { VNode } from "preact";

interface Props {
  label: string;
  current: string;
  tabs: Record<string, string>;
  hrefOf(tab: string): string;
}

export function Tabs({ label, current, tabs, hrefOf }: Props): VNode {
  return (
    <nav class="tabs" aria-label={label}>
      {Object.entries(tabs).map(([tab, title]) => (
        <a key={tab} href={hrefOf(tab)} aria-current={tab === current ? "page" : undefined}>
          {title}
        </a>
      ))}
    </nav>
  );
}
