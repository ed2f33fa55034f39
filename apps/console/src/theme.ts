import { createTheme, type CSSVariablesResolver } from '@mantine/core';

const fontFamily = 'Inter, system-ui, sans-serif';
const dialog = {
  closeButtonProps: { 'aria-label': 'Close' },
  overlayProps: { backgroundOpacity: 0.4 },
  // A dialog's header is no banner of the page.
  attributes: { header: { role: 'none' } },
  styles: { title: { fontWeight: 600 } },
};

export const theme = createTheme({
  fontFamily,
  fontFamilyMonospace: 'ui-monospace, Menlo, Consolas, "DejaVu Sans Mono", monospace',
  primaryColor: 'indigo',
  primaryShade: 8,
  defaultRadius: 'md',
  cursorType: 'pointer',
  respectReducedMotion: true,
  colors: {
    dark: [
      '#dfe3ec',
      '#c3c9d6',
      '#9ba3b5',
      '#6b7488',
      '#343b4b',
      '#2a303e',
      '#212632',
      '#191d27',
      '#12151d',
      '#0c0e14',
    ],
  },
  headings: {
    fontFamily,
    fontWeight: '600',
    sizes: { h1: { fontSize: '1.5rem' }, h2: { fontSize: '1rem' }, h3: { fontSize: '0.875rem' } },
  },
  components: {
    Text: { defaultProps: { size: 'sm' } },
    Anchor: { defaultProps: { size: 'sm' } },
    Paper: { defaultProps: { withBorder: true } },
    Notification: { defaultProps: { withBorder: true, closeButtonProps: dialog.closeButtonProps } },
    Modal: { defaultProps: { ...dialog, size: 'lg' } },
    Drawer: { defaultProps: { ...dialog, size: 'xl', position: 'right' } },
  },
});

/** Replaces Mantine's own shades of these colours, whose contrast is below 4.5. */
export const cssVariables: CSSVariablesResolver = () => ({
  variables: {},
  light: {
    '--mantine-color-text': '#1a1f2b',
    '--mantine-color-dimmed': '#596275',
    '--mantine-color-placeholder': '#6f778a',
    '--mantine-color-error': '#b42318',
    '--mantine-color-red-filled': '#c92a2a',
    '--mantine-color-red-filled-hover': '#b42318',
  },
  dark: {
    '--mantine-color-placeholder': '#8d95a8',
    '--mantine-color-anchor': '#a5b8ff',
    '--mantine-color-error': '#ff9c94',
    '--mantine-color-red-filled': '#c92a2a',
    '--mantine-color-red-filled-hover': '#b42318',
  },
});
