CREATE TABLE sources (
    target     TEXT NOT NULL,
    name       TEXT NOT NULL,
    checkpoint TEXT NOT NULL, -- JSON: where to carry on reading
    stream     TEXT NOT NULL, -- JSON: lines and findings that were read but not yet decided
    saved      INTEGER NOT NULL,
    PRIMARY KEY (target, name)
) STRICT;

CREATE TABLE pack_state (
    target  TEXT NOT NULL,
    pack    TEXT NOT NULL,
    key     TEXT NOT NULL,
    value   BLOB,
    expires INTEGER,
    wake    INTEGER,
    backlog INTEGER, -- until when the backlog that went into the value matters
    saved   INTEGER NOT NULL,
    PRIMARY KEY (target, pack, key)
) STRICT;
