-- Where and when the ledger was last used, which tells of a copy and of a clock that has been set.
CREATE TABLE last_use (
    is_only boolean PRIMARY KEY DEFAULT true CHECK (is_only),
    place text,  -- see struct place_tag
    parent text, -- the place before
    at timestamptz
);
INSERT INTO last_use DEFAULT VALUES;

-- A daemon that died before the clock was set back does not come to life.
CREATE OR REPLACE VIEW live_daemon AS
SELECT id, host, pid, version, is_once, started_at, seen_at FROM daemon
WHERE seen_at BETWEEN now() - interval '10 s' AND clock_timestamp() + interval '10 s';
