import type { ReactNode } from 'react';

/** Runs of characters that draw nothing, pass for a space or turn the text around. */
const UNSEEN = /((?:(?![ \n\t])[\p{Cc}\p{Cf}\p{Cs}\p{Co}\p{Z}\p{Default_Ignorable_Code_Point}\u2800]){1,1000})/u;

const codePoint = (character: string): string =>
  `U+${(character.codePointAt(0) ?? 0).toString(16).toUpperCase().padStart(4, '0')}`;

/** Text from a server, a model or a user, with what would be invisible spelt out. */
export function Revealed({ text }: { text: string }): ReactNode {
  return text.split(UNSEEN).map((part, index) =>
    index % 2 === 0 ? (
      part
    ) : (
      <mark key={index} className="unseen" data-tone="bad" title="Invisible characters">
        {Array.from(part, codePoint).join(' ')}
      </mark>
    ),
  );
}

export function Mono({ text }: { text: string }): ReactNode {
  return (
    <span className="mono">
      <Revealed text={text} />
    </span>
  );
}

export function Block({ text }: { text: string }): ReactNode {
  return (
    <pre className="block">
      <Revealed text={text} />
    </pre>
  );
}

export function ToolName({ of }: { of: { source: string | null; tool: string } }): ReactNode {
  return <Mono text={of.source === null ? of.tool : `${of.source}/${of.tool}`} />;
}
