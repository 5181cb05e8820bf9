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

ALTER TABLE audit ADD COLUMN principal TEXT; -- JSON
