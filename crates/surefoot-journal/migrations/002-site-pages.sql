-- The pages that were seen to offer WebMCP tools. A change replaces the row, so ids order them by their last change.

CREATE TABLE site_pages (
    id     INTEGER PRIMARY KEY,
    origin TEXT NOT NULL,
    path   TEXT NOT NULL,
    tools  TEXT NOT NULL,
    UNIQUE (origin, path)
) STRICT;
