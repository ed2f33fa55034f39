import { z } from 'zod';
import { expirySchema, nameSchema, titleSchema } from './fields';

/** The tenant of a grant that covers every tenant, and of the log of changes to members. */
export const ALL_TENANTS = '*';

const roleSchema = z.enum(['admin', 'operator', 'approver', 'auditor']);
export type Role = z.infer<typeof roleSchema>;

export const roleGrantSchema = z
  .strictObject({ tenant: z.union([z.literal(ALL_TENANTS), nameSchema]), role: roleSchema })
  .refine(({ tenant, role }) => role !== 'admin' || tenant === ALL_TENANTS, {
    path: ['tenant'],
    error: 'must be "*" for the role admin',
  });
export type RoleGrant = z.infer<typeof roleGrantSchema>;

export const memberInputSchema = z.strictObject({
  name: titleSchema,
  grants: z.array(roleGrantSchema).min(1, 'must give at least one role').max(1000),
  /** What a rule's `approvers` can ask for. They give no role. */
  groups: z.array(z.string().trim().min(1, 'must not be empty').max(1000)).max(1000).default([]),
  expires_at: expirySchema,
});
export type MemberInput = z.infer<typeof memberInputSchema>;

export const memberSchema = z.object({
  id: z.string(),
  name: z.string(),
  grants: z.array(roleGrantSchema),
  /** For a member who signed in, those that the identity provider sent. */
  groups: z.array(z.string()),
  expires_at: z.string().nullable(),
});
export type Member = z.infer<typeof memberSchema>;

export const createdMemberSchema = memberSchema.extend({ token: z.string() });
export type CreatedMember = z.infer<typeof createdMemberSchema>;
