-- What keeps a row of a file from being sent again when its key or its project's folder changes.

-- What is known of a row beside its run: its file's columns, the earlier row that it is, or the fleet that has it.
CREATE TABLE row_notes (
    project TEXT NOT NULL,
    program TEXT NOT NULL,
    key     TEXT NOT NULL,
    note    TEXT NOT NULL,
    PRIMARY KEY (project, program, key)
) STRICT;

-- The projects that have keys for a program, with the program's origins as a JSON list.
CREATE TABLE key_owners (
    program TEXT NOT NULL,
    project TEXT NOT NULL,
    origins TEXT NOT NULL,
    PRIMARY KEY (program, project)
) STRICT;

-- Runs did not store their origins. The enabled program has them, and failing that, the last page of a run.
INSERT INTO key_owners (program, project, origins)
SELECT program, project, coalesce(
    (SELECT origins FROM pins WHERE hash = program_hash),
    (SELECT origins FROM pins WHERE replace(replace(path, '\', '/'), '.yml', '.yaml')
        = replace(replace(project, '\', '/') || '/.surefoot/programs/' || program, '.yml', '.yaml') || '.yaml'),
    (SELECT json_array(receipt ->> 'url') FROM program_runs AS other JOIN runs ON runs.id = other.run
        WHERE other.project = latest.project AND other.program = latest.program AND other.key IS NOT NULL
        AND receipt ->> 'url' LIKE 'http%'),
    '[]')
FROM (SELECT project, program, program_hash, max(run) FROM program_runs WHERE key IS NOT NULL GROUP BY 1, 2) AS latest;

-- A program's run follows its project to another folder.
DROP TRIGGER runs_keep_their_conditions;

CREATE TRIGGER runs_keep_their_conditions BEFORE UPDATE OF kind, profile, goal, guard, success ON runs
BEGIN
    SELECT RAISE(ABORT, 'the conditions of a run are fixed when it begins');
END;

CREATE TRIGGER tasks_keep_their_project BEFORE UPDATE OF project ON runs WHEN old.kind != 'program'
BEGIN
    SELECT RAISE(ABORT, 'the conditions of a run are fixed when it begins');
END;
