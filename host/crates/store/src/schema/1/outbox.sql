-- Written with their causes, and removed as the courier sorts them into the outbox.
CREATE TABLE notices (
    id     INTEGER PRIMARY KEY AUTOINCREMENT,
    time   INTEGER NOT NULL,
    notice TEXT NOT NULL, -- JSON
    cause  TEXT NOT NULL  -- JSON
) STRICT;

-- What each channel has yet to take, redacted.
CREATE TABLE outbox (
    id       INTEGER PRIMARY KEY AUTOINCREMENT,
    channel  TEXT NOT NULL,
    lane     TEXT NOT NULL,    -- lanes share a channel fairly
    strand   TEXT NOT NULL,    -- a strand's letters may fold into one
    time     INTEGER NOT NULL,
    place    INTEGER NOT NULL, -- the lowest goes first
    due      INTEGER,          -- NULL once the service has rejected it
    severity INTEGER NOT NULL,
    notices  INTEGER NOT NULL, -- how many it stands for
    attempts INTEGER NOT NULL, -- after the first, the letter never changes
    letter   TEXT NOT NULL     -- JSON
) STRICT;

CREATE INDEX outbox_in_order ON outbox (channel, place, id, due);
CREATE INDEX outbox_by_lane ON outbox (channel, lane, strand);

-- How far ahead each strand has spent its allowance of letters.
CREATE TABLE strands (
    channel     TEXT NOT NULL,
    strand      TEXT NOT NULL,
    spent_until INTEGER NOT NULL,
    PRIMARY KEY (channel, strand)
) STRICT;

CREATE TABLE channels (
    name     TEXT PRIMARY KEY,
    shed     INTEGER NOT NULL,
    standing TEXT NOT NULL -- JSON
) STRICT;
