-- Unexplained lines, written with their offsets and removed as they are clustered.
CREATE TABLE sightings (
    id       INTEGER PRIMARY KEY,
    sighting TEXT NOT NULL -- JSON
) STRICT;

-- The columns before `record` repeat parts of it, to be searched.
CREATE TABLE clusters (
    id        INTEGER PRIMARY KEY,
    severity  INTEGER NOT NULL,
    count     INTEGER NOT NULL,
    last_seen INTEGER NOT NULL,
    due_from  INTEGER, -- for a call to the model
    due_until INTEGER,
    record    TEXT NOT NULL -- JSON
) STRICT;

CREATE INDEX clusters_due ON clusters (due_until) WHERE due_until IS NOT NULL;
