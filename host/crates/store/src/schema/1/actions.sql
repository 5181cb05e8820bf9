-- Written with the lines that led to them, and removed as the executor takes them up.
CREATE TABLE proposals (
    id      INTEGER PRIMARY KEY,
    request TEXT NOT NULL,   -- JSON
    repeats INTEGER NOT NULL
) STRICT;

-- The columns before `record` repeat parts of it, to be searched.
CREATE TABLE actions (
    id          INTEGER PRIMARY KEY AUTOINCREMENT,
    target      TEXT NOT NULL,
    proposer    TEXT NOT NULL,
    fingerprint TEXT NOT NULL,
    subject     TEXT NOT NULL,
    state       TEXT NOT NULL,
    open        INTEGER NOT NULL,
    created     INTEGER NOT NULL,
    updated     INTEGER NOT NULL,
    deadline    INTEGER,
    spent       INTEGER,
    record      TEXT NOT NULL -- JSON
) STRICT;

CREATE INDEX actions_open ON actions (state) WHERE open;
CREATE INDEX actions_by_fingerprint ON actions (fingerprint);
CREATE INDEX actions_by_incident ON actions (record ->> '$.request.incident');
CREATE INDEX actions_by_proposer ON actions (target, proposer, created);
CREATE INDEX actions_by_subject ON actions (target, subject, state, updated);
CREATE INDEX actions_escalated ON actions (deadline) WHERE state = 'escalated';
CREATE INDEX actions_spent ON actions (target, spent) WHERE spent IS NOT NULL;

-- Rows are only added, until retention removes a whole action.
CREATE TABLE audit (
    id     INTEGER PRIMARY KEY AUTOINCREMENT,
    action INTEGER NOT NULL REFERENCES actions ON DELETE CASCADE,
    time   INTEGER NOT NULL,
    event  TEXT NOT NULL,
    note   TEXT NOT NULL
) STRICT;

CREATE INDEX audit_by_action ON audit (action);

-- What the executor knows of a target, such as a resource that it was told to stop.
CREATE TABLE marks (
    target TEXT NOT NULL,
    name   TEXT NOT NULL,
    time   INTEGER NOT NULL,
    PRIMARY KEY (target, name)
) STRICT;
