-- A digest of what was entered for a submit that the site accepted. The same again soon after is held back.

ALTER TABLE actions ADD COLUMN content TEXT;
CREATE INDEX actions_by_content ON actions (content) WHERE content IS NOT NULL;
