-- Times are Unix milliseconds. AUTOINCREMENT keeps ids from being reused after pruning.

CREATE TABLE runs (
    id      INTEGER PRIMARY KEY AUTOINCREMENT,
    kind    TEXT NOT NULL,
    project TEXT NOT NULL,
    profile TEXT NOT NULL,
    goal    TEXT NOT NULL,
    guard   TEXT,
    success TEXT,
    status  TEXT NOT NULL,
    began   INTEGER NOT NULL,
    ended   INTEGER,
    receipt TEXT
) STRICT;

CREATE INDEX runs_by_project ON runs (project);
CREATE INDEX runs_ended ON runs (ended) WHERE ended IS NOT NULL;

CREATE TRIGGER runs_keep_their_conditions BEFORE UPDATE OF kind, project, profile, goal, guard, success ON runs
BEGIN
    SELECT RAISE(ABORT, 'the conditions of a run are fixed when it begins');
END;

CREATE TABLE actions (
    id             INTEGER PRIMARY KEY AUTOINCREMENT,
    project        TEXT NOT NULL,
    profile        TEXT NOT NULL,
    run            INTEGER,
    at             INTEGER NOT NULL,
    fingerprint    TEXT,
    key            TEXT,
    arguments_hash TEXT,
    standing       TEXT NOT NULL CHECK (standing IN ('in_flight', 'unacknowledged', 'doubtful', 'settled')),
    -- The action whose `resend` named this one. That settles it whatever its standing, which is kept in case the
    -- resend is withdrawn.
    resent_as      INTEGER,
    -- Set on the newest unsettled action with this fingerprint: the one that an equal action is refused with.
    holds          INTEGER NOT NULL,
    arguments      TEXT NOT NULL,
    receipt        TEXT NOT NULL,
    unsettled      INTEGER GENERATED ALWAYS AS (standing != 'settled' AND resent_as IS NULL) VIRTUAL
) STRICT;

CREATE UNIQUE INDEX one_hold_per_fingerprint ON actions (fingerprint) WHERE holds;
CREATE UNIQUE INDEX one_action_per_key ON actions (project, key) WHERE key IS NOT NULL;
CREATE INDEX unsettled_by_fingerprint ON actions (fingerprint, at) WHERE unsettled;
CREATE INDEX unsettled_by_project ON actions (project, at) WHERE unsettled;
CREATE INDEX actions_in_flight ON actions (id) WHERE standing = 'in_flight';
CREATE INDEX actions_by_resend ON actions (resent_as) WHERE resent_as IS NOT NULL;
CREATE INDEX actions_by_run ON actions (run) WHERE run IS NOT NULL;
CREATE INDEX settled_by_age ON actions (at) WHERE NOT unsettled;
