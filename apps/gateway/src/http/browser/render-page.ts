import { hash } from 'node:crypto';
import type { BrowserPage } from '@toolgate/contracts';

const STYLE = `
:root{color-scheme:light dark;font:16px/1.5 system-ui,sans-serif}
main{max-width:34rem;margin:12vh auto;padding:0 1.25rem;overflow-wrap:anywhere}
header{font-weight:600;opacity:.7}
h1{font-size:1.5rem;line-height:1.25}
dl{border:1px solid #8886;border-radius:8px;padding:.25rem 1rem 1rem}
dt{margin-top:.75rem;font-size:.875rem;opacity:.75}
dd{margin:0;font-weight:600;overflow:hidden}
form{display:inline-block;margin:.5rem .5rem 0 0}
button{font:inherit;padding:.5rem 1.25rem;border:1px solid #888;border-radius:6px;background:none;cursor:pointer}
form:first-of-type button{background:#1d4ed8;border-color:#1d4ed8;color:#fff}`;

/** There is no `form-action`, since browsers apply it to the redirect to an issuer too. */
export const PAGE_POLICY = [
  "default-src 'none'",
  `style-src 'sha256-${hash('sha256', STYLE, 'base64')}'`,
  'img-src data:',
  "base-uri 'none'",
  "frame-ancestors 'none'",
].join('; ');

const ENTITIES: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&quot;', "'": '&#39;' };

const escape = (value: string): string => value.replace(/[&<>"']/g, (character) => ENTITIES[character] as string);

/** Characters that hide or reorder text are shown as a mark. */
const text = (value: string): string => escape(value.replace(/[\p{Cc}\p{Bidi_Control}\p{Zl}\p{Zp}]/gu, '\uFFFD'));

/** `hidden` is added to the fields of every button. */
export function renderPage(page: BrowserPage, hidden: Record<string, string>): string {
  const { title, paragraphs, facts = [], buttons = [], link } = page;
  const rows = facts.map(([label, value]) => `<dt>${text(label)}</dt><dd>${text(value)}</dd>`);
  const forms = buttons.map(({ label, action, fields }) => {
    const inputs = Object.entries({ ...fields, ...hidden }).map(
      ([name, value]) => `<input type="hidden" name="${escape(name)}" value="${escape(value)}">`,
    );
    const button = `<button type="submit">${text(label)}</button>`;
    return `<form method="post" action="${escape(action)}">${inputs.join('')}${button}</form>`;
  });
  return [
    '<!doctype html><html lang="en"><head><meta charset="utf-8">',
    '<meta name="viewport" content="width=device-width, initial-scale=1"><link rel="icon" href="data:,">',
    `<title>${text(title)} · Toolgate</title><style>${STYLE}</style></head>`,
    `<body><main><header>Toolgate</header><h1>${text(title)}</h1>`,
    rows.length > 0 ? `<dl>${rows.join('')}</dl>` : '',
    ...paragraphs.map((paragraph) => `<p>${text(paragraph)}</p>`),
    ...forms,
    link ? `<p><a href="${escape(link.url)}">${text(link.label)}</a></p>` : '',
    '</main></body></html>',
  ].join('\n');
}
