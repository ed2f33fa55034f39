-- Stored sources were registered for their tools alone, so they expose nothing else until an operator allows it.
UPDATE "sources" SET "settings" = '{"allowed_resources": [], "allowed_prompts": []}'::jsonb || "settings";
