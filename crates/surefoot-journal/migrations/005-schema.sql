-- Format 5, the first that was released. A new journal starts here.
--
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
    receipt TEXT,
    -- The origins that the run's tabs may reach, as a JSON list of patterns. An empty list sets no limit.
    origins TEXT NOT NULL DEFAULT '[]'
) STRICT;

CREATE INDEX runs_by_project ON runs (project);
CREATE INDEX runs_ended ON runs (ended) WHERE ended IS NOT NULL;
CREATE INDEX open_program_runs ON runs (id) WHERE kind = 'program' AND ended IS NULL;
CREATE INDEX uncertain_runs ON runs (id) WHERE status = 'uncertain';

CREATE TRIGGER runs_keep_their_conditions BEFORE UPDATE OF kind, project, profile, goal, guard, success ON runs
BEGIN
    SELECT RAISE(ABORT, 'the conditions of a run are fixed when it begins');
END;

CREATE TRIGGER runs_keep_their_origins BEFORE UPDATE OF origins ON runs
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
CREATE INDEX doubtful_actions ON actions (id) WHERE standing = 'doubtful' AND resent_as IS NULL;

-- The pages that were seen to offer WebMCP tools. A change replaces the row, so ids order them by their last change.
CREATE TABLE site_pages (
    id     INTEGER PRIMARY KEY,
    origin TEXT NOT NULL,
    path   TEXT NOT NULL,
    tools  TEXT NOT NULL,
    UNIQUE (origin, path)
) STRICT;

-- A program's run is a row of `runs` whose kind is 'program', with one more here.
CREATE TABLE program_runs (
    run          INTEGER PRIMARY KEY,
    project      TEXT NOT NULL,
    program      TEXT NOT NULL,
    -- The hash of the program as it last ran.
    program_hash TEXT NOT NULL,
    key          TEXT,
    -- Without passwords.
    input        TEXT NOT NULL,
    input_hash   TEXT NOT NULL,
    is_dry       INTEGER NOT NULL,
    -- The run's commits, and the one whose outcome is uncertain.
    progress     TEXT NOT NULL
) STRICT;

CREATE UNIQUE INDEX one_run_per_key ON program_runs (project, program, key) WHERE key IS NOT NULL;

-- What a run's steps gave, as far as its last commit.
CREATE TABLE run_notes (
    run    INTEGER NOT NULL,
    number INTEGER NOT NULL,
    note   TEXT NOT NULL,
    PRIMARY KEY (run, number)
) STRICT;

CREATE TRIGGER runs_take_their_parts AFTER DELETE ON runs
BEGIN
    DELETE FROM program_runs WHERE run = old.id;
    DELETE FROM run_notes WHERE run = old.id;
END;

-- What a person has enabled. The content is kept to show what has changed since.
CREATE TABLE pins (
    path        TEXT PRIMARY KEY,
    hash        TEXT NOT NULL,
    origins     TEXT NOT NULL,
    source      TEXT NOT NULL,
    python      TEXT
) STRICT;
