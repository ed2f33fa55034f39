-- Stored sources get the default of the field that they lack.
UPDATE "sources" SET "settings" = '{"redact_arguments": null}'::jsonb || "settings";
