CREATE TABLE incidents (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    target     TEXT NOT NULL,
    pack       TEXT NOT NULL,
    rule       TEXT NOT NULL,
    key        TEXT,             -- NULL gathers the keys beyond a rule's limit
    severity   INTEGER NOT NULL, -- the worst so far, from 0 (info) to 3 (critical)
    count      INTEGER NOT NULL,
    first_seen INTEGER NOT NULL,
    last_seen  INTEGER NOT NULL,
    latest     TEXT NOT NULL,    -- JSON: the last finding
    cluster    INTEGER,          -- where its latest unexplained line went

    resolved       INTEGER NOT NULL DEFAULT FALSE,
    silenced_until INTEGER NOT NULL DEFAULT 0,
    attention      TEXT NOT NULL DEFAULT '{}' -- JSON: what people were told, and have acknowledged
) STRICT;

CREATE INDEX incidents_by_identity ON incidents (target, pack, rule, key, last_seen);
CREATE INDEX incidents_by_cluster ON incidents (cluster) WHERE cluster IS NOT NULL;
CREATE INDEX incidents_by_time ON incidents (last_seen);

CREATE TABLE counts (
    incident INTEGER NOT NULL REFERENCES incidents ON DELETE CASCADE,
    minute   INTEGER NOT NULL, -- its start
    count    INTEGER NOT NULL,
    PRIMARY KEY (incident, minute)
) STRICT, WITHOUT ROWID;
