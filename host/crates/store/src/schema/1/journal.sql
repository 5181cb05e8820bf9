-- All but lines that the daemon's decisions depended on, so that `picket replay` can repeat them.
CREATE TABLE journal (
    id     INTEGER PRIMARY KEY,
    target TEXT NOT NULL, -- empty for all
    time   INTEGER NOT NULL,
    what   TEXT NOT NULL, -- JSON
    cue    TEXT,          -- how a replay that has come to the same point finds it
    cued   INTEGER        -- and when that point was
) STRICT;

-- The latest of a target's input that retention has removed.
CREATE TABLE cuts (
    target TEXT PRIMARY KEY,
    time   INTEGER NOT NULL
) STRICT;

-- Watches and tasks, whose names have a slash, are not replayed.
CREATE TRIGGER lines_cut AFTER DELETE ON lines WHEN NOT instr(old.target, '/') BEGIN
    INSERT INTO cuts VALUES (old.target, old.time) ON CONFLICT DO UPDATE SET time = max(time, old.time);
END;

CREATE TRIGGER journal_cut AFTER DELETE ON journal BEGIN
    INSERT INTO cuts VALUES (old.target, old.time) ON CONFLICT DO UPDATE SET time = max(time, old.time);
END;
