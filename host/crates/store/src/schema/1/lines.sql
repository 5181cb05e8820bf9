-- A row is a run of lines that arrived together.
CREATE TABLE lines (
    id     INTEGER PRIMARY KEY,
    target TEXT NOT NULL,
    source TEXT NOT NULL,
    stream TEXT NOT NULL,
    time   INTEGER NOT NULL,
    total  INTEGER NOT NULL, -- the bytes that the source has had so far, these included
    text   TEXT NOT NULL,    -- each line ends in LF; empty if only `arrival` is news

    broken  TEXT NOT NULL, -- JSON: where in `text` the lines start that are not whole
    arrival TEXT NOT NULL  -- JSON: whether it was backlog, and whether more was waiting
) STRICT;

CREATE INDEX lines_by_source ON lines (target, source, total);
CREATE INDEX lines_by_target ON lines (target, id);
