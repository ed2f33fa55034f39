-- Stored sources get the defaults of the fields that they lack.
UPDATE "sources" SET "settings" = '{"timeout_seconds": null, "mask": {}}'::jsonb || "settings";
