-- What the end of an episode does to the account's cooldowns.

-- Whether a recovery would change a cooldown. `rearm_since` is NULL for a rule without `rearm`.
CREATE FUNCTION awaits_recovery(c cooldown, rearm_since timestamptz) RETURNS boolean
LANGUAGE sql STABLE AS $$
    SELECT c.latest IS NOT NULL
           AND (NOT c.recovered OR NOT c.rearmed AND greatest(c.told_at, c.missed_at) > rearm_since)
$$;

CREATE FUNCTION is_deferred(of_id text) RETURNS boolean LANGUAGE plpgsql STABLE :settings AS $$
BEGIN
    RETURN EXISTS (SELECT FROM queue WHERE delivery = of_id AND status = 'deferred');
END $$;

-- When the oldest of a rule's cooldowns that still run began.
CREATE FUNCTION cooling_since(of_origin text) RETURNS timestamptz
LANGUAGE plpgsql STABLE :settings AS $$
BEGIN
    RETURN (SELECT now() - span(least(cooldown_ms, ms(now()))) FROM origin WHERE name = of_origin);
END $$;

-- False once it has been over for a week. A recovery after that is not its alert's doing.
CREATE FUNCTION is_recent(c cooldown, cooling timestamptz) RETURNS boolean LANGUAGE sql STABLE
AS $$ SELECT (greatest(c.told_at, c.missed_at) < cooling - interval '7 d') IS NOT TRUE $$;

-- For accounts whose episodes have just ended. It goes by `rearm` whether or not the rule has that
-- key, which it may be given later.
CREATE FUNCTION watch_cooldowns(of_origin text, accounts text[]) RETURNS void
LANGUAGE plpgsql :settings AS $$
DECLARE
    cooling timestamptz := cooling_since(of_origin);
    of_account text;
BEGIN
    FOREACH of_account IN ARRAY accounts LOOP
        UPDATE cooldown c SET is_watched = true
        WHERE origin = of_origin AND account = of_account AND NOT is_watched
          AND (pending IS NOT NULL OR awaits_recovery(c, cooling));
    END LOOP;
END $$;

-- The next page of the accounts that are watched. A recovery ends that only here, when it has
-- nothing left to change or a new episode has begun.
CREATE FUNCTION watched_accounts(of_origin text, after_account text, with_rearm boolean,
                                 only_recent boolean)
RETURNS TABLE (account text, is_wanted boolean) LANGUAGE plpgsql :settings AS $$
DECLARE
    cooling timestamptz := cooling_since(of_origin);
BEGIN
    PERFORM lock_episodes(of_origin);
    RETURN QUERY
    WITH page AS MATERIALIZED (
        SELECT w.*, w.may_change AND NOT EXISTS (
                   SELECT FROM last_episode(of_origin, w.account) e
                   WHERE e.ended_at IS NULL OFFSET 0) AS stays
        FROM (SELECT c.* FROM unnest(ARRAY[false, nullif(with_rearm, false)]) r, LATERAL (
                  SELECT x.ctid, x.account, NOT only_recent OR is_recent(x, cooling) AS is_recent,
                         x.pending IS NOT NULL OR awaits_recovery(x, cooling) AS may_change
                  FROM cooldown x
                  WHERE x.is_watched AND x.origin = of_origin AND x.recovered = r
                    AND x.account > after_account
                  ORDER BY x.account LIMIT 1000) c
              ORDER BY c.account LIMIT 1000) w
    ), released AS (
        UPDATE cooldown SET is_watched = false WHERE ctid = ANY (ARRAY(
            SELECT x.ctid FROM cooldown x
            WHERE x.ctid = ANY (ARRAY(SELECT p.ctid FROM page p WHERE NOT p.stays))
            FOR UPDATE SKIP LOCKED))
    )
    SELECT p.account, bool_or(p.stays AND p.is_recent) FROM page p GROUP BY 1 ORDER BY 1;
END $$;

-- The cooldowns of some accounts that a recovery would change, or that have a deferred alert.
CREATE FUNCTION recoverable(of_origin text, accounts text[], with_rearm boolean,
                            only_recent boolean)
RETURNS TABLE (account text, channel text, version integer, recovered boolean, balance text)
LANGUAGE plpgsql :settings AS $$
DECLARE
    cooling timestamptz := cooling_since(of_origin);
BEGIN
    RETURN QUERY
    SELECT r.* FROM unnest(accounts) p(account), LATERAL (
        SELECT c.account, c.channel, c.version, c.recovered AND c.pending IS NULL,
               CASE WHEN c.pending IS NULL THEN coalesce(
                   (SELECT d.balance FROM delivery d WHERE d.id = c.missed AND d.id = c.latest),
                   (c.told[1]).balance) END
        FROM cooldown c
        WHERE c.origin = of_origin AND c.account = p.account
          AND CASE WHEN c.pending IS NOT NULL THEN is_deferred(c.pending)
                   ELSE awaits_recovery(c, CASE WHEN with_rearm THEN cooling END)
                        AND (NOT only_recent OR is_recent(c, cooling)) END
        OFFSET 0) r;
END $$;

CREATE TYPE recovery AS (origin text COLLATE "C", account text COLLATE "C",
                         channel text COLLATE "C", version integer, has_risen boolean,
                         rearms boolean, event bytea);

-- Marks the cooldowns of accounts that were seen healthy, and raises one event for each account
-- that may have been told. Deferred alerts come due, so that their pool cancels them.
CREATE FUNCTION recover(recoveries jsonb) RETURNS void LANGUAGE plpgsql :settings AS $$
BEGIN
    WITH seen AS (
        SELECT r.*, c.pending, c.latest, c.recovered,
               c.missed IS DISTINCT FROM c.latest OR c.miss = 'unanswered'
               OR cardinality(c.told) > 0 AS was_told
        FROM jsonb_populate_recordset(NULL::recovery, recoveries) r, LATERAL (
            SELECT * FROM cooldown x
            WHERE x.origin = r.origin AND x.account = r.account AND x.channel = r.channel
              AND x.version = r.version
            FOR UPDATE) c
    ), marked AS (
        UPDATE cooldown c
        SET recovered = true, rearmed = c.rearmed OR s.rearms IS TRUE,
            voided_at = CASE WHEN s.rearms THEN now() ELSE c.voided_at END
        FROM seen s
        WHERE s.pending IS NULL AND c.origin = ANY (ARRAY[s.origin]) AND c.account = s.account
          AND c.channel = s.channel
    ), timed AS (
        UPDATE delivery d
        SET recovered = true, has_risen = s.has_risen, recovery_ms = ms(now()) - ms(d.done_at)
        FROM seen s WHERE s.pending IS NULL AND NOT s.recovered AND d.id = ANY (ARRAY[s.latest])
    ), woken AS (
        UPDATE queue q SET due_at = now() FROM seen s
        WHERE q.delivery = ANY (ARRAY[s.pending]) AND q.status = 'deferred' AND q.fence IS NULL
    )
    INSERT INTO event (key, body, routed)
    SELECT DISTINCT ON (account) 'own:' || gen_random_uuid(), event, false
    FROM seen WHERE pending IS NULL AND was_told AND NOT recovered AND event IS NOT NULL;
END $$;
