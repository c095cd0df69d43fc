import { useLayoutEffect } from "preact/hooks";

/** Shortcuts of one key, which are off while the user types or a dialog is open. */
export function useKeys(actions: Record<string, () => void>): void {
  useLayoutEffect(() => {
    const listener = (event: KeyboardEvent): void => {
      const isTyping = (event.target as Element).closest("input:not([type=range]), textarea, select, dialog");
      // Some layouts need AltGr, which reads as Ctrl and Alt, for a bracket.
      const isCommand = event.metaKey || (event.ctrlKey && !event.altKey);
      if (isTyping || isCommand || !actions[event.key]) return;
      event.preventDefault();
      actions[event.key]!();
    };
    addEventListener("keydown", listener);
    return () => removeEventListener("keydown", listener);
  });
}
