CREATE TABLE watches (
    id     TEXT PRIMARY KEY,
    record TEXT NOT NULL -- JSON
) STRICT;

-- The columns before `record` repeat parts of it, to be searched.
CREATE TABLE tasks (
    id      INTEGER PRIMARY KEY AUTOINCREMENT,
    run     TEXT UNIQUE, -- an outside task's own id
    open    INTEGER NOT NULL,
    updated INTEGER NOT NULL,
    record  TEXT NOT NULL -- JSON
) STRICT;

CREATE INDEX tasks_open ON tasks (id) WHERE open;
