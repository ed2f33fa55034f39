import { z } from 'zod';

/** A browser's request to a gateway. */
export const visitSchema = z.object({
  /** Where browsers reach the gateway, with no final slash. */
  gateway_url: z.string(),
  /** The same on each request of one browser, and unknown to any other. */
  browser: z.string(),
});
export type Visit = z.infer<typeof visitSchema>;

/** Every text is shown as text. */
const pageSchema = z.object({
  kind: z.literal('page'),
  status: z.number(),
  title: z.string(),
  paragraphs: z.array(z.string()),
  /** Labels and their values. */
  facts: z.array(z.tuple([z.string(), z.string()])).optional(),
  /** Each posts its `fields` to the gateway's URL `action`. The first is the main one. */
  buttons: z
    .array(z.object({ label: z.string(), action: z.string(), fields: z.record(z.string(), z.string()) }))
    .optional(),
  link: z.object({ label: z.string(), url: z.string() }).optional(),
});
export type BrowserPage = z.infer<typeof pageSchema>;

const redirectSchema = z.object({
  kind: z.literal('redirect'),
  location: z.string(),
  /** A sign-in under way. The browser keeps it, so that strangers who begin sign-ins store nothing. */
  pending: z.object({ state: z.string(), sealed: z.string() }).optional(),
});

export const browserAnswerSchema = z.discriminatedUnion('kind', [pageSchema, redirectSchema]);
export type BrowserAnswer = z.infer<typeof browserAnswerSchema>;

/** Where a tenant's issuer sends a browser back to, under the gateway's public URL. */
export const SIGN_IN_CALLBACK_PATH = '/auth/v1/callback';

/** How long a user has to sign in at an issuer. */
export const PENDING_SIGN_IN_SECONDS = 900;
