-- A program's run is a row of `runs` whose kind is 'program', with one more here.
CREATE TABLE program_runs (
    run          INTEGER PRIMARY KEY,
    project      TEXT NOT NULL,
    program      TEXT NOT NULL,
    -- Of the program as it last ran.
    program_hash TEXT NOT NULL,
    key          TEXT,
    -- Without passwords.
    input        TEXT NOT NULL,
    input_hash   TEXT NOT NULL,
    is_dry       INTEGER NOT NULL,
    -- Its commits, and the one in doubt.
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

CREATE INDEX open_program_runs ON runs (id) WHERE kind = 'program' AND ended IS NULL;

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
