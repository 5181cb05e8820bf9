-- A written time takes the place of each flag that said whether lines were backlog.
ALTER TABLE pack_state RENAME COLUMN backlog TO unseen_until;

UPDATE lines SET arrival = json_set(json_remove(arrival, '$.backlog'), '$.written',
    json(iif(arrival ->> '$.backlog', '"unknown"', json_object('live', time))))
WHERE json_valid(arrival);

UPDATE proposals SET request = json_set(json_remove(request, '$.backlog'), '$.written',
    json(iif(request ->> '$.backlog', '"unknown"', json_object('live', request ->> '$.time'))))
WHERE json_valid(request);

UPDATE actions SET record = json_set(json_remove(record, '$.request.backlog'), '$.request.written',
    json(iif(record ->> '$.request.backlog', '"unknown"', json_object('live', created))))
WHERE json_valid(record);

UPDATE journal SET what = json_set(json_remove(what, '$.Submitted.request.backlog'), '$.Submitted.request.written',
    json(iif(what ->> '$.Submitted.request.backlog', '"unknown"', json_object('live', time))))
WHERE json_valid(what) AND what ->> '$.Submitted' IS NOT NULL;

UPDATE sightings SET sighting = json_set(json_remove(sighting, '$.backlog'), '$.written',
    json(iif(sighting ->> '$.backlog', '"unknown"', json_object('live', sighting ->> '$.time'))))
WHERE json_valid(sighting);

UPDATE clusters SET record = json_set(json_remove(record, '$.latest.backlog'), '$.latest.written',
    json(iif(record ->> '$.latest.backlog', '"unknown"', json_object('live', last_seen))))
WHERE json_valid(record);

-- Retention goes by these two times.
UPDATE sources SET stream = json_set(stream, '$.last_came', saved) WHERE json_valid(stream);

UPDATE clusters SET record = json_set(record, '$.examples_since', record ->> '$.first_seen')
WHERE json_valid(record);

-- The time that retention goes by, which follows the machine's clock only once a leap has lasted.
CREATE TABLE retention_clock (
    id      INTEGER PRIMARY KEY CHECK (id = 1),
    trusted INTEGER NOT NULL,
    leap    INTEGER, -- how far the machine's clock was ahead when it was first doubted
    lasted  INTEGER  -- how long Picket has run since then
) STRICT;

INSERT INTO retention_clock (id, trusted) SELECT 1, max(time) FROM (
    SELECT max(saved) AS time FROM sources
    UNION ALL SELECT max(last_seen) FROM incidents
    UNION ALL SELECT max(updated) FROM actions
    UNION ALL SELECT max(updated) FROM tasks
    UNION ALL SELECT max(time) FROM journal
) HAVING max(time) IS NOT NULL;

-- Who or what made each decision. Schema 1 did not note how a person's or an agent's request came.
UPDATE proposals SET request = json_set(request, '$.via', 'daemon') WHERE json_valid(request);

UPDATE actions SET record = json_set(record, '$.request.via',
    iif(record ->> '$.request.origin' IN ('operator', 'agent'), 'unknown', 'daemon'))
WHERE json_valid(record);

ALTER TABLE audit ADD COLUMN principal TEXT NOT NULL DEFAULT '{"actor":"picket","via":"daemon"}'; -- JSON

-- An action's first entry is the doing of whoever asked for it.
UPDATE audit SET principal = json_object(
    'actor', json(iif(record ->> '$.request.origin.pack' IS NULL,
        record -> '$.request.origin',
        json_object('rule', json_object(
            'pack', record ->> '$.request.origin.pack.name',
            'rule', record ->> '$.request.origin.pack.rule')))),
    'via', record ->> '$.request.via')
FROM actions
WHERE actions.id = audit.action AND json_valid(record)
AND audit.id IN (SELECT min(id) FROM audit GROUP BY action);

-- Only the operator could approve or deny.
CREATE TEMP TABLE decisions AS SELECT id, action FROM audit
WHERE (event, note) IN (VALUES ('approved', 'the operator approved it'), ('refused', 'the operator denied it'));

UPDATE audit SET principal = '{"actor":"operator","via":"unknown"}' WHERE id IN (SELECT id FROM decisions);

UPDATE actions SET record = json_set(record, '$.decided_by', json('{"actor":"operator","via":"unknown"}'))
WHERE json_valid(record) AND id IN (SELECT action FROM decisions);

DROP TABLE decisions;

-- Each of these is JSON, or NULL if it has not happened.
ALTER TABLE incidents ADD COLUMN acknowledged_by TEXT;
ALTER TABLE incidents ADD COLUMN silenced_by TEXT;
ALTER TABLE incidents ADD COLUMN resolution TEXT;

UPDATE incidents SET silenced_by = '{"actor":"operator","via":"unknown"}' WHERE silenced_until > 0;

UPDATE incidents SET resolution = '{"person":{"actor":"operator","via":"unknown"}}' WHERE resolved;

UPDATE incidents SET
    acknowledged_by = iif(attention ->> 'acknowledged', '{"actor":"operator","via":"unknown"}', NULL),
    attention = json_remove(attention, '$.acknowledged')
WHERE json_valid(attention);

ALTER TABLE incidents DROP COLUMN resolved;

-- An incident's life.
ALTER TABLE incidents ADD COLUMN first TEXT; -- JSON, or NULL if the first finding is the latest
ALTER TABLE incidents ADD COLUMN worst TEXT; -- likewise
ALTER TABLE incidents ADD COLUMN scale TEXT; -- JSON
ALTER TABLE incidents ADD COLUMN course TEXT; -- JSON
ALTER TABLE incidents ADD COLUMN about TEXT; -- the subject of its worst finding
ALTER TABLE incidents ADD COLUMN caused_by INTEGER REFERENCES incidents ON DELETE SET NULL;
ALTER TABLE incidents ADD COLUMN muted INTEGER NOT NULL DEFAULT FALSE;
ALTER TABLE incidents ADD COLUMN awaits_summary INTEGER NOT NULL DEFAULT FALSE;
ALTER TABLE incidents ADD COLUMN resolved_at INTEGER;
ALTER TABLE incidents ADD COLUMN review_at INTEGER;
-- These repeat parts of `attention`, so that one failure on many targets costs a look for each and not for each pair.
ALTER TABLE incidents ADD COLUMN due_since INTEGER;
ALTER TABLE incidents ADD COLUMN due_at INTEGER;
ALTER TABLE incidents ADD COLUMN unended_told_at INTEGER;

-- What was open stays so for an hour, so that the upgrade itself seems to end nothing.
UPDATE incidents SET review_at = (unixepoch() + 3600) * 1000 WHERE resolution IS NULL;

UPDATE incidents SET scale = json_object('resources', json_array(latest ->> '$.fields.resource'), 'players', json_array())
WHERE json_valid(latest) AND latest ->> '$.fields.resource' IS NOT NULL;

DROP INDEX incidents_by_identity;
CREATE INDEX incidents_by_identity ON incidents (target, pack, rule, key);
CREATE INDEX incidents_open ON incidents (target, pack, rule) WHERE resolution IS NULL;
CREATE INDEX incidents_ended ON incidents (resolved_at) WHERE resolved_at IS NOT NULL;
CREATE INDEX incidents_due ON incidents (review_at, severity) WHERE review_at IS NOT NULL;
CREATE INDEX incidents_by_due_since ON incidents (pack, rule, key, resolution IS NULL, due_since) WHERE due_since IS NOT NULL;
CREATE INDEX incidents_by_due_at ON incidents (pack, rule, key, resolution IS NULL, due_at) WHERE due_at IS NOT NULL;
CREATE INDEX incidents_unended ON incidents (pack, rule, key, unended_told_at) WHERE unended_told_at IS NOT NULL;
CREATE INDEX incidents_about ON incidents (target, about) WHERE review_at IS NOT NULL AND about IS NOT NULL;
CREATE INDEX incidents_by_cause ON incidents (caused_by) WHERE caused_by IS NOT NULL;
CREATE INDEX incidents_awaiting_summary ON incidents (target) WHERE awaits_summary;

CREATE TABLE target_states (
    target    TEXT PRIMARY KEY,
    unsettled INTEGER NOT NULL, -- whether a wait of its is running
    state     TEXT NOT NULL     -- JSON
) STRICT;

-- The connectors and logs that the packs have been told are down.
CREATE TABLE outages (
    target TEXT NOT NULL,
    part   TEXT NOT NULL, -- JSON
    PRIMARY KEY (target, part)
) STRICT, WITHOUT ROWID;

CREATE TABLE mutes (
    id       INTEGER PRIMARY KEY AUTOINCREMENT,
    target   TEXT NOT NULL,
    rule     TEXT,
    resource TEXT,
    made_by  TEXT NOT NULL, -- JSON
    since    INTEGER NOT NULL
) STRICT;

-- What unexplained lines are grouped by, so that their incidents go on after a restart.
CREATE TABLE templates (
    id        INTEGER PRIMARY KEY, -- a hash
    last_seen INTEGER NOT NULL,
    template  TEXT NOT NULL        -- JSON
) STRICT;

-- Which channels have a notice of an incident, or soon will. Its all-clear goes to those.
CREATE TABLE heard (
    incident      INTEGER NOT NULL REFERENCES incidents ON DELETE CASCADE,
    channel       TEXT NOT NULL,
    first_message INTEGER NOT NULL, -- ids in the outbox
    last_message  INTEGER NOT NULL,
    priority      INTEGER NOT NULL,
    PRIMARY KEY (incident, channel)
) STRICT, WITHOUT ROWID;

CREATE INDEX heard_by_message ON heard (first_message);

-- The alerts that are open at a paging service. One must be closed even if its incident is removed.
CREATE TABLE pages (
    id       INTEGER PRIMARY KEY,
    channel  TEXT NOT NULL,
    incident INTEGER NOT NULL,
    key      TEXT NOT NULL, -- by which the service knows it
    UNIQUE (channel, incident)
) STRICT;

-- The messages that a bot has posted. It edits them, and takes clicks on no others.
CREATE TABLE posts (
    sequence INTEGER PRIMARY KEY AUTOINCREMENT,
    channel  TEXT NOT NULL, -- its name in the config
    room     TEXT NOT NULL, -- the service's id for where they are
    id       TEXT NOT NULL, -- and for the message
    subject  TEXT,
    message  TEXT NOT NULL, -- JSON
    state    TEXT NOT NULL, -- digests of what it shows
    progress TEXT NOT NULL,
    is_final INTEGER NOT NULL,
    posted   INTEGER NOT NULL,
    edited   INTEGER NOT NULL,
    UNIQUE (channel, room, id)
) STRICT;

CREATE INDEX posts_by_subject ON posts (subject) WHERE subject IS NOT NULL;
CREATE INDEX posts_unfinished ON posts (channel, room, sequence) WHERE NOT is_final;

-- How far each channel's daily digests have come.
CREATE TABLE digests (
    channel   TEXT PRIMARY KEY,
    since     INTEGER NOT NULL, -- when the last was written, or else when the channel first asked
    scheduled INTEGER           -- when the last was meant to be written
) STRICT;

-- What has changed, in order. A row only points to what it describes, so it holds no log text.
CREATE TABLE events (
    sequence  INTEGER PRIMARY KEY AUTOINCREMENT,
    epoch     INTEGER NOT NULL, -- random for each start of the daemon
    time      INTEGER NOT NULL,
    kind      TEXT NOT NULL,
    subject   INTEGER NOT NULL, -- the id of an incident, an action or an audit entry
    principal TEXT              -- JSON, if the event is a decision
) STRICT;

-- The latest of these replaces the one before it, so that a flood cannot push other events out.
CREATE UNIQUE INDEX events_superseded ON events (subject, kind)
WHERE kind = 'incident-recurred' OR kind = 'action-saved';

-- The latest event that has been removed for its age, or for lack of room.
CREATE TABLE events_cut (
    id       INTEGER PRIMARY KEY CHECK (id = 1),
    sequence INTEGER NOT NULL
) STRICT;

-- The copies made before migrations, which retention has yet to remove.
CREATE TABLE backups (
    version INTEGER PRIMARY KEY, -- of the copy's schema
    made    INTEGER NOT NULL
) STRICT;

-- Plainer names.
ALTER TABLE outbox RENAME COLUMN lane TO ordering_key;
ALTER TABLE outbox RENAME COLUMN strand TO fold_key;
ALTER TABLE outbox RENAME COLUMN letter TO message;
DROP INDEX outbox_by_lane;
CREATE INDEX outbox_by_key ON outbox (channel, ordering_key, fold_key);
ALTER TABLE strands RENAME TO allowances;
ALTER TABLE allowances RENAME COLUMN strand TO fold_key;
ALTER TABLE channels RENAME COLUMN standing TO health;
ALTER TABLE journal RENAME COLUMN what TO event;
ALTER TABLE journal RENAME COLUMN cue TO sync_point;
ALTER TABLE journal RENAME COLUMN cued TO sync_time;

-- The important thing goes first, and is shed last. A priority counts as a severity does.
ALTER TABLE outbox RENAME COLUMN severity TO priority;
ALTER TABLE outbox ADD COLUMN likeness TEXT; -- equal for the same news on different targets
ALTER TABLE outbox ADD COLUMN after INTEGER; -- the id of a message that must leave first
DROP INDEX outbox_in_order;
CREATE INDEX outbox_in_order ON outbox (channel, priority DESC, place, id, due);
CREATE INDEX outbox_alike ON outbox (channel, likeness) WHERE likeness IS NOT NULL;

UPDATE outbox SET priority = 3 WHERE json_valid(message) AND message ->> '$.notice.event' = 'approval';

ALTER TABLE notices ADD COLUMN priority INTEGER NOT NULL DEFAULT 3;
CREATE INDEX notices_by_priority ON notices (priority, id);

-- What packs' probes have asked. Repeats of one question are counted in one row.
CREATE TABLE probe_uses (
    target  TEXT NOT NULL,
    pack    TEXT NOT NULL,
    probe   TEXT NOT NULL,
    subject TEXT NOT NULL,
    outcome TEXT NOT NULL,
    why     TEXT NOT NULL,
    count   INTEGER NOT NULL,
    bytes   INTEGER NOT NULL,
    first   INTEGER NOT NULL,
    last    INTEGER NOT NULL,
    PRIMARY KEY (target, pack, probe, subject, outcome)
) STRICT, WITHOUT ROWID;

CREATE INDEX actions_unknown ON actions (updated) WHERE state = 'unknown';

-- What has happened to each target besides its incidents and actions.
CREATE TABLE timeline (
    id      INTEGER PRIMARY KEY,
    target  TEXT NOT NULL,
    time    INTEGER NOT NULL,
    kind    TEXT NOT NULL, -- JSON
    summary TEXT NOT NULL
) STRICT;

CREATE INDEX timeline_by_target ON timeline (target);

-- The highest reading of each minute, for the metrics that are drawn under the timeline.
CREATE TABLE samples (
    target TEXT NOT NULL,
    metric TEXT NOT NULL,
    minute INTEGER NOT NULL, -- its start
    value  REAL NOT NULL,
    PRIMARY KEY (target, metric, minute)
) STRICT, WITHOUT ROWID;

CREATE INDEX samples_by_minute ON samples (minute);

-- The latest full check of each target's folder.
CREATE TABLE folder_checks (
    target TEXT PRIMARY KEY,
    began  INTEGER NOT NULL,
    record TEXT NOT NULL -- JSON
) STRICT;

-- Who changed the settings, the packs or the users through the API. No typed value is kept.
CREATE TABLE edits (
    id      INTEGER PRIMARY KEY,
    time    INTEGER NOT NULL,
    actor   TEXT NOT NULL,
    via     TEXT NOT NULL,
    summary TEXT NOT NULL
) STRICT;
