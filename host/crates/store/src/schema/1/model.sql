-- Calls to the model. A row is written before its request is sent, and budgets are counted from it.
CREATE TABLE model_calls (
    id            INTEGER PRIMARY KEY AUTOINCREMENT,
    time          INTEGER NOT NULL,
    purpose       TEXT NOT NULL,
    model         TEXT NOT NULL,
    outcome       TEXT NOT NULL,
    tokens        INTEGER NOT NULL, -- an estimate, until the provider has counted
    input_tokens  INTEGER,
    output_tokens INTEGER,
    error         TEXT,
    request       TEXT,             -- only the latest calls keep these two
    reply         TEXT
) STRICT;

CREATE INDEX model_calls_by_time ON model_calls (time, outcome, tokens);

-- What `ask` was asked, and what it answered.
CREATE TABLE model_exchanges (
    id           INTEGER PRIMARY KEY AUTOINCREMENT,
    conversation INTEGER, -- the id of its first exchange; null in that one
    time         INTEGER NOT NULL,
    question     TEXT NOT NULL,
    answer       TEXT NOT NULL
) STRICT;
