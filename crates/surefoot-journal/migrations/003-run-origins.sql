-- The origins that a run's tabs may reach, as a JSON list of patterns. An empty list sets no limit.

ALTER TABLE runs ADD COLUMN origins TEXT NOT NULL DEFAULT '[]';

CREATE TRIGGER runs_keep_their_origins BEFORE UPDATE OF origins ON runs
BEGIN
    SELECT RAISE(ABORT, 'the conditions of a run are fixed when it begins');
END;
