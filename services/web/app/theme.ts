const KEY = "statetape-theme";
const { dataset } = document.documentElement;

export function restoreTheme(): void {
  dataset.theme = localStorage.getItem(KEY) ?? "system";
}

/** Going back to the system's theme follows the system again. */
export function switchTheme(): void {
  const other = matchMedia("(prefers-color-scheme: dark)").matches ? "light" : "dark";
  dataset.theme = dataset.theme === other ? "system" : other;
  localStorage.setItem(KEY, dataset.theme);
}
