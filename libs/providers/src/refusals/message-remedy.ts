import type { Turn } from '@toolgate/conversation';
import { ANTHROPIC_PROPERTY, LETTER_FIRST, SHORT_CALL_ID, type ProviderProfile } from '../provider-profile';
import { UNKNOWN_FIELD, type Refusal, type Remedy } from './remedy';

const STALE_REASONING =
  /invalid .?signature.? in .?thinking|block_binding|thinking.{0,80}(cannot be modified|bound to a different)|encrypted.content.{0,200}(verified|decrypted)|invalid_encrypted_content|(corrupted|invalid) thought.signature|thought.signature is not valid/i;
const EXTRA_FIELD =
  /reasoning_(content|details)|messages\W.{0,80}\b(reasoning|refusal|annotations|extra_content|index)\b/i;
const ABOUT_IMAGES = /image|multi-?modal|\bvision\b/i;

/** What a server's words show about the messages that it takes. The first that would change something counts. */
const LESSONS: readonly (readonly [RegExp, Partial<ProviderProfile>])[] = [
  [/stream_options|include_usage/i, { stream_options: false }],
  [/reasoning_content.{0,80}(missing|passed back)|missing.{0,20}reasoning_content/i, { reasoning_content: true }],
  [/missing a thought.signature|thought.signature.{0,40}(missing|required)/i, { thought_signatures: true }],
  [
    /(call.?id|tool_calls\S{0,8}\.id|tool_use.id).{0,200}(must be a-z|length|too long|pattern)/i,
    { call_id: SHORT_CALL_ID },
  ],
  [
    /tool_choice.{0,120}(object|string values|allowed_tools|should be '|valid string)|(invalid|unknown).{0,40}allowed_tools/i,
    { named_choice: false },
  ],
  [/property keys should match/i, { property_name: ANTHROPIC_PROPERTY }],
  [/name.{0,60}must start with a letter/i, { tool_name: LETTER_FIRST }],
  [
    /system role (is )?not supported|does not support \W?system|developer instruction is not enabled/i,
    { system_messages: 'none', alternating: true },
  ],
  [
    /system.{0,60}(beginning|first|start|only one)|(one|single|multiple|first).{0,30}system|got system|role.{0,60}\b(system|developer)\b|\b(system|developer)\W{0,2} role|unexpected message role|must alternate|unknown variant .developer/i,
    { system_messages: 'one' },
  ],
  [
    /must alternate|role \W?user\W? after role \W?tool|successive user|call turns? comes? immediately after/i,
    { alternating: true },
  ],
  [
    /(content|message|text).{0,80}(non-?empty|not be empty|is empty|blank|non-whitespace|at least 1 char)|either content or tool_calls/i,
    { empty_content: false },
  ],
  [
    /content.{0,80}(valid string|(be|expected) a? ?string|not an allowed value|not be null|is required|field required)|expected a string/i,
    { structured_content: false },
  ],
];

/** For a refusal of the conversation, or of the way in which it was written. */
export function messageRemedy({ said, terms, turns }: Refusal): Remedy | undefined {
  const { profile } = terms;
  if (STALE_REASONING.test(said) && terms.staleTurns < turns.length) {
    const warning = "The model's earlier reasoning was left out: its provider no longer accepts it.";
    return { change: { staleTurns: turns.length }, warning };
  }
  if (profile.extra_fields && EXTRA_FIELD.test(said) && UNKNOWN_FIELD.test(said)) {
    return { lesson: { extra_fields: false, reasoning_content: false } };
  }
  // One picture may be too large or broken, so this says nothing about later requests.
  if (profile.images && ABOUT_IMAGES.test(said) && turns.some(hasToolImage)) {
    const warning = "The provider refused a tool's image, so the model was given a note in its place.";
    return { change: { profile: { ...profile, images: false } }, warning };
  }
  const isNew = (lesson: Partial<ProviderProfile>): boolean =>
    Object.entries(lesson).some(([name, value]) => profile[name as keyof ProviderProfile] !== value) &&
    !(lesson.system_messages === 'one' && profile.system_messages === 'none');
  const lesson = LESSONS.find(([words, each]) => words.test(said) && isNew(each))?.[1];
  return lesson && { lesson };
}

function hasToolImage({ parts }: Turn): boolean {
  return parts.some((part) => part.type === 'tool-result' && part.content.some(({ type }) => type === 'file'));
}
