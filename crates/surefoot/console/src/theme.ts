export const THEMES = ['system', 'light', 'dark'] as const;

export function currentTheme(): string {
  return localStorage.getItem('theme') ?? 'system';
}

export function applyTheme(theme = currentTheme()): void {
  localStorage.setItem('theme', theme);
  document.documentElement.dataset.theme = theme;
}
