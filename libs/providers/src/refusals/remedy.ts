import type { Turn } from '@toolgate/conversation';
import type { ProviderProfile } from '../provider-profile';
import type { RoundSender, Terms } from '../round-sender';

/** A round that was refused before the model said anything. */
export interface Refusal {
  /** The provider's message, with the parameter and the code that it named. */
  readonly said: string;
  readonly terms: Terms;
  readonly sender: RoundSender;
  readonly turns: readonly Turn[];
}

/** Another way to ask the same thing. */
export interface Remedy {
  readonly change?: Partial<Terms>;
  /** What the refusal shows about the model. Once a round has succeeded with it, later requests start from it. */
  readonly lesson?: Partial<ProviderProfile>;
  /** Given if something is lost. */
  readonly warning?: string;
}

/** How servers say that they know no such field. */
export const UNKNOWN_FIELD =
  /unknown|unrecognized|unexpected (key|field|param|arg)|extra.(inputs?|forbidden|fields?|param)|additional propert|unsupported.(param|field|arg)|is unsupported|not (permitted|allowed)/i;
