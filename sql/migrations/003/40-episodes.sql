-- An episode is one spell in which an account is due under a rule.

-- A time in which a channel passed the account over, with its figures at the start.
CREATE TYPE skipped AS (channel text COLLATE "C", verdict text, reason bytea, balance text,
                        threshold text, since timestamptz, until timestamptz);

-- Written when a scan sees a change, and not when a message is sent.
CREATE TABLE episode (
    due_at timestamptz NOT NULL, -- -infinity for a row that only holds an older release's skips
    ran_out_at timestamptz,
    ended_at timestamptz,
    fingerprint bigint,          -- of what was last seen; see src/scan/census.h

    -- What episode_outcome said at the run-out, at the end, or before its messages were pruned.
    warned_at timestamptz,
    delivered_at timestamptz,
    is_final boolean NOT NULL DEFAULT false, -- no message can change warned_at or cause any more

    is_out boolean,              -- when last seen; NULL if that is not known
    origin text COLLATE "C" NOT NULL,
    account text COLLATE "C" NOT NULL,
    customer text COLLATE "C",   -- NULL where it is the account; empty if the row names nobody
    balance text,                -- when last written
    cause text,                  -- what has held its alerts back, up to the run-out
    skips skipped[],
    pruned_alerts jsonb          -- how many, by 'CHANNEL LEVEL', for `reminders`
) WITH (autovacuum_vacuum_scale_factor = 0.05);

INSERT INTO episode (origin, account, due_at, ended_at, fingerprint, cause, skips)
SELECT origin, account, CASE WHEN ended_at IS NULL THEN min(since) ELSE '-infinity' END, ended_at,
       min(fingerprint), min(verdict), array_agg(it ORDER BY since)
FROM (SELECT origin, account, since, fingerprint, verdict,
             (channel, verdict, reason, balance, threshold, since, ended_at)::skipped AS it,
             CASE WHEN ended_at IS NOT NULL
                  THEN max(ended_at) OVER (PARTITION BY origin, account) END AS ended_at
      FROM skip) s
GROUP BY origin, account, ended_at;
DROP TABLE skip;

ALTER TABLE episode ADD PRIMARY KEY (account, origin, due_at);
CREATE INDEX episode_open ON episode (origin, fingerprint) WHERE ended_at IS NULL;
CREATE INDEX episode_age ON episode (ended_at) WHERE ended_at IS NOT NULL;
CREATE INDEX episode_run_out ON episode (ran_out_at) WHERE ran_out_at IS NOT NULL;
CREATE INDEX episode_customer ON episode (customer) WHERE customer IS NOT NULL;

-- The start of a rule's first whole scan. Of the time before, its episodes say nothing.
ALTER TABLE origin ADD episodes_since timestamptz;

-- The account has no open episode, and yet its recovery would change this cooldown: it has left
-- the query, say, or has not risen by the `rearm` margin.
ALTER TABLE cooldown ADD is_watched boolean NOT NULL DEFAULT true;
ALTER TABLE cooldown ALTER is_watched SET DEFAULT false;
CREATE INDEX cooldown_watched ON cooldown (origin, recovered, account) WHERE is_watched;

-- Why a message waits, by its status and by what job_defer() gave as the reason.
CREATE FUNCTION wait_cause(status text, reply bytea) RETURNS text LANGUAGE sql IMMUTABLE AS $$
    SELECT CASE WHEN status = 'retry' THEN 'channel_down'
                WHEN status = 'unknown' THEN 'unanswered'
                WHEN status <> 'deferred' THEN NULL
                WHEN reply = 'quiet hours' THEN 'quiet_hours'
                WHEN reply = 'the channel''s daily_limit' THEN 'daily_limit'
                WHEN reply = 'the rule''s delay for this channel' THEN 'delay'
                ELSE 'bad_row' END
$$;

CREATE FUNCTION why_not(due_at timestamptz, ran_out_at timestamptz, warned_at timestamptz,
                        cause text) RETURNS text LANGUAGE sql IMMUTABLE AS $$
    SELECT CASE WHEN warned_at < coalesce(ran_out_at, 'infinity') THEN NULL
                WHEN ran_out_at = due_at THEN 'too_fast' ELSE coalesce(cause, 'delay') END
$$;

-- Each episode with what its messages have come to. A message belongs to the episode in which it
-- ended, since the account's row is read again just before it is sent.
CREATE VIEW episode_outcome AS
SELECT e.origin, e.account, e.customer, e.due_at, e.ran_out_at, e.ended_at,
       least(e.warned_at, m.warned_at) AS warned_at,
       least(e.delivered_at, m.delivered_at) AS delivered_at,
       coalesce(m.miss, CASE WHEN coalesce(e.ran_out_at, e.ended_at) IS NULL THEN (
           SELECT coalesce(
               CASE WHEN q.refusals > 0 THEN 'refused' END,
               (SELECT 'channel_down' FROM channel
                WHERE name = q.carrier AND down_since IS NOT NULL AND q.due_at <= now()
                  AND q.status <> 'unknown'),
               wait_cause(q.status, (SELECT reply FROM delivery WHERE id = q.delivery)),
               'delay')
           FROM (SELECT * FROM queue WHERE account = e.account OFFSET 0) q
           WHERE q.origin = e.origin ORDER BY q.due_at LIMIT 1) END, e.cause) AS cause
FROM episode e, LATERAL (
    SELECT min(done_at) FILTER (WHERE status = 'sent' AND miss IS NULL),
           min(remote_at) FILTER (WHERE status = 'sent' AND remote_state = 'delivered'),
           (array_agg(miss ORDER BY done_at DESC) FILTER (
               WHERE miss IS NOT NULL AND done_at < coalesce(e.ran_out_at, 'infinity')))[1]
    FROM (SELECT origin, status, done_at, remote_state, remote_at,
                 CASE WHEN remote_state = 'failed' OR is_void THEN 'undelivered'
                      WHEN status = 'failed' THEN 'refused'
                      WHEN status = 'unknown' THEN 'unanswered'
                      WHEN status = 'expired' THEN 'channel_down' END AS miss
          FROM delivery WHERE account = e.account OFFSET 0) d
    WHERE origin = e.origin AND done_at >= e.due_at AND done_at < coalesce(e.ended_at, 'infinity')
) m(warned_at, delivered_at, miss)
WHERE e.due_at > '-infinity';

-- For operators' own SQL. Later releases may add columns at its end, and change nothing else.
CREATE VIEW episodes AS
SELECT origin AS rule, account, nullif(coalesce(customer, account), '') AS customer, due_at,
       ran_out_at, ended_at, warned_at, delivered_at,
       why_not(due_at, ran_out_at, warned_at, cause) AS why_not
FROM episode_outcome;

-- Two things happen to a message that the view could not work out afterwards: its end is revised,
-- by a report or a retry, after the episode has stored it; or it is cancelled, and no longer says
-- what it had waited for.
CREATE FUNCTION revise_episode() RETURNS trigger LANGUAGE plpgsql SET search_path FROM CURRENT
SET enable_seqscan = off AS $$
DECLARE
    at timestamptz := coalesce(OLD.done_at, NEW.done_at);
BEGIN
    UPDATE episode
    SET is_final = false, warned_at = nullif(warned_at, OLD.done_at),
        delivered_at = CASE WHEN OLD.remote_state IS DISTINCT FROM 'delivered' THEN delivered_at END,
        cause = coalesce(CASE WHEN OLD.done_at IS NULL AND ran_out_at IS NULL
                              THEN wait_cause(OLD.status, OLD.reply) END, cause)
    WHERE account = NEW.account AND origin = NEW.origin
      -- A step of the clock may have left its warning outside.
      AND (due_at <= at AND at < coalesce(ended_at, 'infinity') OR warned_at = at);
    RETURN NULL;
END $$;

CREATE TRIGGER revise_episode AFTER UPDATE OF status, remote_state, is_void ON delivery
FOR EACH ROW WHEN (NEW.event IS NULL AND CASE
    WHEN OLD.done_at IS NULL THEN NEW.status = 'cancelled'
    ELSE OLD.status <> NEW.status OR OLD.is_void IS DISTINCT FROM NEW.is_void
         OR nullif('failed', OLD.remote_state) IS DISTINCT FROM nullif('failed', NEW.remote_state) END)
EXECUTE FUNCTION revise_episode();
