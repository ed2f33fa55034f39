-- AlterTable
ALTER TABLE "audit_calls" ADD COLUMN     "answer_due" BIGINT;

-- Calls that were held get the terms of their approval and of each of their runs, hashed as in call-terms.ts.
-- A header is matched as text, since it may hold an escape that Postgres refuses to read as JSON.
UPDATE "audit_calls" c SET "terms" = ARRAY(
    SELECT unnest(c."terms")
    UNION
    SELECT ('x' || left(encode(sha256(convert_to(c."tenant" || ' ' || id[1] || ' ' || id[2], 'UTF8')), 'hex'), 13))::bit(52)::bigint
    FROM "audit_events" e, regexp_matches(e."header", '"(approval_id|run_id)":"(\w+)"', 'g') id
    WHERE e."tenant" = c."tenant" AND e."seq" = ANY (c."seqs"))
WHERE "decision" <> 'allowed' AND ("decision" <> 'denied' OR cardinality("seqs") > 1);
