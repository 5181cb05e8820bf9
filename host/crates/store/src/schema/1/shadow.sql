-- What packs in shadow have found. Nothing reads it but the listing.
CREATE TABLE shadow (
    id         INTEGER PRIMARY KEY,
    target     TEXT NOT NULL,
    pack       TEXT NOT NULL,
    rule       TEXT NOT NULL,
    key        TEXT NOT NULL,
    count      INTEGER NOT NULL,
    first_seen INTEGER NOT NULL,
    last_seen  INTEGER NOT NULL,
    latest     TEXT NOT NULL, -- JSON: the last finding
    UNIQUE (target, pack, rule, key)
) STRICT;

CREATE INDEX shadow_by_time ON shadow (last_seen);
