-- Stored sources get the defaults of the fields that they lack.
UPDATE "sources" SET "settings" = '{"defer_loading": false, "untrusted_tools": []}'::jsonb || "settings";
