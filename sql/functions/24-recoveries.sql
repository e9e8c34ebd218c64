-- Alerted accounts that are healthy again.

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

-- The next page of the accounts that have such a cooldown, or a deferred alert. With `only_recent`,
-- it leaves out those whose cooldown ended over a week ago.
CREATE FUNCTION unrecovered(of_origin text, after_account text, with_rearm boolean,
                            only_recent boolean)
RETURNS SETOF text LANGUAGE plpgsql :settings AS $$
DECLARE
    since timestamptz := CASE WHEN only_recent THEN cooling_since(of_origin) - interval '7 d' END;
    rearm_since timestamptz := CASE WHEN with_rearm THEN cooling_since(of_origin) END;
BEGIN
    RETURN QUERY
    SELECT DISTINCT c.account FROM cooldown c
    WHERE c.origin = of_origin AND c.account > after_account
      AND CASE WHEN c.pending IS NOT NULL THEN is_deferred(c.pending)
               ELSE awaits_recovery(c, rearm_since)
                    AND (greatest(c.told_at, c.missed_at) < since) IS NOT TRUE END
    ORDER BY c.account LIMIT 10000;
END $$;

-- Those cooldowns of some accounts.
CREATE FUNCTION recoverable(of_origin text, accounts text[], with_rearm boolean)
RETURNS TABLE (account text, channel text, version integer, recovered boolean, balance text)
LANGUAGE plpgsql :settings AS $$
DECLARE
    rearm_since timestamptz := CASE WHEN with_rearm THEN cooling_since(of_origin) END;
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
                   ELSE awaits_recovery(c, rearm_since) END
        OFFSET 0) r;
END $$;

CREATE TYPE recovery AS (origin text COLLATE "C", account text COLLATE "C",
                         channel text COLLATE "C", version integer, rearms boolean, event bytea);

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
        UPDATE delivery d SET recovered = true, recovery_ms = ms(now()) - ms(d.done_at)
        FROM seen s WHERE s.pending IS NULL AND NOT s.recovered AND d.id = ANY (ARRAY[s.latest])
    ), woken AS (
        UPDATE queue q SET due_at = now() FROM seen s
        WHERE q.delivery = ANY (ARRAY[s.pending]) AND q.status = 'deferred' AND q.fence IS NULL
    )
    INSERT INTO event (key, body, routed)
    SELECT DISTINCT ON (account) 'own:' || gen_random_uuid(), event, false
    FROM seen WHERE pending IS NULL AND was_told AND NOT recovered AND event IS NOT NULL;
END $$;
