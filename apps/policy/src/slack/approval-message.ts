import { describeMissing, describeOrigin, describeTotal, isTrustedOrigin, type Vote } from '@toolgate/contracts';
import type { ApprovalView } from '../runs/approvals/approval-contents';

/** Slack takes 3,000 characters in a section, and about 12,000 in a message. */
const SECTION_CHARS = 2800;
const MAX_ARGUMENT_CHARS = 2 * SECTION_CHARS;
const LINES_CHARS = 2000;
const LINE_CHARS = 300;

/** Characters that draw nothing, break the line, pass for a space or turn the text around; and what Slack decodes. */
const MISLEADING =
  /(?![ \t])[\p{Cc}\p{Cf}\p{Cs}\p{Co}\p{Z}\p{Default_Ignorable_Code_Point}\u2800]|&(?=(?:amp|lt|gt);)/gu;

export interface SlackMessage {
  /** For notifications. Slack reads it as markup, so it holds nothing that a model, server or user wrote. */
  text: string;
  blocks: object[];
}

/**
 * The message for an approval as it stands. Each button carries `value`. Nobody can approve in Slack what it does not
 * show whole, so a call whose arguments are too long or redacted, or are left out with `brief`, has no such button.
 */
export function approvalMessage(approval: ApprovalView, value: string, { brief = false } = {}): SlackMessage {
  const { status, arguments_text, redacted, console_url } = approval;
  const args = brief ? '' : exact(arguments_text.slice(0, MAX_ARGUMENT_CHARS + 1));
  const isWhole = args !== '' && args.length <= MAX_ARGUMENT_CHARS;
  const button = (action_id: string, label: string, more: object): object => ({
    type: 'button',
    action_id,
    text: plainText(label),
    value,
    ...more,
  });
  const buttons = [
    status === 'pending' && isWhole && !redacted && button('approve', 'Approve', { style: 'primary' }),
    status === 'pending' && button('reject', 'Reject', { style: 'danger' }),
    button('open', 'Open in the console', { url: console_url }),
  ];
  const sections = [
    lines([`${TITLES[status]}: ${approval.source}/${approval.tool}${approval.inline ? ' (inline server)' : ''}`]),
    ...(isWhole ? split(args) : ['Its arguments are too long for Slack. Read and approve them in the console.']),
    ...(redacted ? ['A part of this call is redacted. Read and approve it in the console.'] : []),
    ...(brief ? [] : [lines(facts(approval))]),
    lines(progress(approval)),
  ];
  return {
    text: status === 'pending' ? 'A call waits for approval.' : `A held call is ${status}.`,
    blocks: [...sections.map(section), { type: 'actions', elements: buttons.filter(Boolean) }],
  };
}

/** A message of a few sentences, which may quote what users wrote. */
export function noteMessage(text: string): SlackMessage {
  return { text: 'A note from Toolgate.', blocks: [section(cut(exact(text), SECTION_CHARS))] };
}

const TITLES = { pending: 'Waiting for approval', approved: 'Approved', rejected: 'Rejected', expired: 'Expired' };

/** What matters most comes first, since a long list is cut. */
function facts({ run, user, user_verified, key, rules, totals, origins, metadata }: ApprovalView): string[] {
  return [
    ...(run.tainted ? ['Warning: an untrusted result has entered this run, and may have steered the model.'] : []),
    user === null ? 'User: not given' : `User (${user_verified ? 'verified' : 'not verified'}): ${user}`,
    `Key: ${key}`,
    ...rules.map(({ name, message }) => `Rule ${name}${message ? `: ${message}` : ''}`),
    ...totals.map((total) => `Limit ${describeTotal(total)}`),
    ...origins
      .filter((origin) => !isTrustedOrigin(origin))
      .map((origin) => `The value of ${origin.path} ${describeOrigin(origin)}.`),
    ...(Object.keys(metadata).length > 0 ? [`Metadata: ${JSON.stringify(metadata)}`] : []),
  ];
}

function progress({ status, required, votes, expiry_reason, expires_at }: ApprovalView): string[] {
  const cast = votes.map(describeVote);
  if (status === 'pending') return [`It needs ${describeMissing(required)}.`, `It expires at ${expires_at}.`, ...cast];
  return expiry_reason ? [expiry_reason, ...cast] : cast;
}

function describeVote({ approver, approve, reason }: Vote): string {
  return `${approver} ${approve ? 'approved' : 'rejected'} it${reason ? `: ${reason}` : '.'}`;
}

/** Each entry stays one line, so that none can pass for another. */
function lines(entries: readonly string[]): string {
  let text = '';
  for (const [index, entry] of entries.entries()) {
    if (text.length > LINES_CHARS) return `${text}… and ${entries.length - index} more in the console.`;
    text += `${cut(exact(entry.slice(0, LINE_CHARS + 1)), LINE_CHARS)}\n`;
  }
  return text.trimEnd();
}

/** Spells out what would mislead. The escapes are JSON's, so arguments keep their meaning. */
function exact(text: string): string {
  const escape = (unit: string): string => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return text.replace(MISLEADING, (found) => found.split('').map(escape).join(''));
}

function cut(text: string, chars: number): string {
  return text.length > chars ? `${text.slice(0, chars - 1).replace(/\p{Cs}$/u, '')}…` : text;
}

/** In two, if it is too long for one section, and never within a surrogate pair. */
function split(text: string): string[] {
  if (text.length <= SECTION_CHARS) return [text];
  const first = text.slice(0, SECTION_CHARS).replace(/\p{Cs}$/u, '');
  return [first, text.slice(first.length)];
}

function section(text: string): object {
  return { type: 'section', text: plainText(text), expand: true };
}

function plainText(text: string): object {
  return { type: 'plain_text', text, emoji: false };
}
