-- What each account has been told, and what it has missed. The daemon judges; these only keep its
-- judgement from being applied to a state other than the one it saw.

-- A row for each account that has a cooldown or is muted; `place` is its index in `accounts`. An
-- account counts as muted if each of its addresses is; covers() explains `channels` and `of_topic`.
-- Its alerts are counted only where `levels` has one.
CREATE FUNCTION standings(of_origin text, of_channel text, accounts text[], addresses text[],
                          channels text[], of_topic text, levels text[] DEFAULT NULL,
                          customers text[] DEFAULT NULL)
RETURNS TABLE (place bigint, is_muted boolean, version integer, pending text, is_key_void boolean,
               is_rearmed boolean, last_told_at bigint, told_level text, told_at bigint,
               told_balance text, told_threshold text, told_period bigint, rearmed_to text,
               missed_balance text, missed_threshold text, missed_period bigint,
               miss text, misses smallint, dead_misses smallint, missed_level text,
               missed_at bigint, missed_address text, is_excused boolean, read_at bigint,
               times_told bigint)
LANGUAGE plpgsql :settings AS $$
DECLARE
    has_mutes boolean := channels IS NOT NULL AND EXISTS (SELECT FROM mute);
BEGIN
    RETURN QUERY
    SELECT a.place - 1, m.muted, c.version, c.pending, c.voided_at IS NOT NULL,
           c.rearmed, ms(c.told_at), (c.told[1]).level, ms((c.told[1]).at),
           (c.told[1]).balance, (c.told[1]).threshold, ms((c.told[1]).period), c.rearmed_to,
           d.balance, d.threshold, ms(d.period),
           c.miss, CASE WHEN c.missed = c.latest THEN c.misses END, c.dead_misses, c.missed_level,
           ms(c.missed_at), c.missed_address, c.is_excused, (SELECT ms(clock_timestamp())),
           CASE WHEN a.level IS NOT NULL
                THEN count_told(of_origin, a.account, of_channel, a.level) END
    FROM unnest(accounts, addresses, levels, customers) WITH ORDINALITY
         a(account, address, level, customer, place)
    LEFT JOIN LATERAL (
        SELECT * FROM cooldown x
        WHERE x.origin = of_origin AND x.account = a.account AND x.channel = of_channel
        OFFSET 0) c ON true
    LEFT JOIN LATERAL (
        SELECT * FROM delivery x WHERE c.miss = 'unanswered' AND x.id = c.missed
        OFFSET 0) d ON true,
    LATERAL (
        SELECT has_mutes AND (
            SELECT bool_or(x.place = 1 AND k.key IS NOT NULL)
                   OR bool_and(k.key IS NOT NULL) FILTER (WHERE x.place > 1) IS TRUE
            FROM unnest(NULL::text || string_to_array(a.address, ',')) WITH ORDINALITY
                 x(address, place)
            LEFT JOIN mute k ON covers(k, channels, of_topic)
                            AND k.key = ANY (ARRAY[
                                mute_key(x.address, coalesce(a.customer, a.account))])) AS muted
        OFFSET 0) m
    WHERE c.version IS NOT NULL OR m.muted;
END $$;

-- The accounts whose key in Redis may say `sent` although no cooldown runs.
CREATE FUNCTION doubtful_keys(of_origin text, of_channel text, cooldown_ms bigint, most integer)
RETURNS SETOF text LANGUAGE plpgsql :settings AS $$
BEGIN
    RETURN QUERY
    SELECT account FROM cooldown
    WHERE origin = of_origin AND channel = of_channel
      AND voided_at > now() - span(least(cooldown_ms, ms(now())))
    ORDER BY voided_at LIMIT most;
END $$;

-- A delivery that a daemon has judged to be owed, by that `version` of its cooldown. The version
-- is NULL for a route without one.
CREATE TYPE new_delivery AS (
    id text COLLATE "C", origin text COLLATE "C", channel text COLLATE "C",
    account text COLLATE "C", version integer, address text, level text, overrides_level text,
    escalated_from text, event text, weight integer,
    imported_at bigint, is_rearmed boolean, -- with the rest, see record_alerts()
    balance text, threshold text, period bigint);

-- Queues each, unless another has become pending or has ended since it was judged. Returns the ids
-- of those that it queued.
CREATE FUNCTION enqueue(owed new_delivery[], due timestamptz) RETURNS SETOF text
LANGUAGE plpgsql :settings AS $$
BEGIN
    RETURN QUERY
    WITH taken AS (
        INSERT INTO cooldown AS c (origin, account, channel, version, pending)
        SELECT DISTINCT ON (origin, account, channel) origin, account, channel, version, id
        FROM unnest(owed) WITH ORDINALITY WHERE version IS NOT NULL
        ORDER BY origin, account, channel, ordinality -- or overlapping batches would deadlock
        ON CONFLICT (origin, account, channel) DO UPDATE
        -- An alert that has stood since the last miss starts the count again.
        SET pending = excluded.pending,
            misses = CASE WHEN c.missed = c.latest THEN c.misses ELSE 0 END
        WHERE c.pending IS NULL AND c.version = excluded.version
        RETURNING c.pending, CASE WHEN c.misses > 0 THEN coalesce(c.missed_address, '') END AS missed
    )
    INSERT INTO queue (delivery, origin, channel, carrier, account, address, level, overrides_level,
                       escalated_from, event, weight, has_cooldown, has_missed, due_at)
    SELECT id, origin, channel, channel, account, address, coalesce(level, ''), overrides_level,
           escalated_from, event, coalesce(weight, 0), version IS NOT NULL,
           event IS NULL AND ((id, coalesce(address, '')) IN (
               SELECT pending, missed FROM taken WHERE missed IS NOT NULL)) IS TRUE,
           due
    FROM unnest(owed) WHERE version IS NULL OR id IN (SELECT pending FROM taken)
    RETURNING delivery;
END $$;

-- The same for a rule. One with `imported_at` is no message, only the memory of one that was sent
-- by other means, from which the account may already have recovered.
CREATE FUNCTION record_alerts(alerts jsonb) RETURNS SETOF text LANGUAGE plpgsql :settings AS $$
DECLARE
    owed new_delivery[] := ARRAY(SELECT jsonb_populate_recordset(NULL::new_delivery, alerts));
    imported new_delivery[] := ARRAY(SELECT a FROM unnest(owed) a WHERE imported_at IS NOT NULL);
    ids text[] := ARRAY(SELECT id FROM unnest(imported));
BEGIN
    RETURN QUERY SELECT enqueue(owed, now());
    IF cardinality(ids) = 0 THEN
        RETURN;
    END IF;
    PERFORM record_deliveries(ids);
    DELETE FROM queue WHERE delivery = ANY (ids);
    UPDATE delivery d
    SET status = 'imported', done_at = moment(i.imported_at), recovered = i.is_rearmed IS TRUE,
        balance = i.balance, threshold = i.threshold, period = moment(i.period)
    FROM unnest(imported) i WHERE d.id = ANY (ARRAY[i.id]);
    PERFORM note_told(ids);
    UPDATE cooldown c SET recovered = true, rearmed = true, voided_at = now()
    FROM unnest(imported) i
    WHERE i.is_rearmed AND c.origin = ANY (ARRAY[i.origin]) AND c.account = i.account
      AND c.channel = i.channel AND c.latest = i.id;
END $$;

-- The earlier alerts matter after `d` only if it cut into their cooldown.
CREATE FUNCTION still_running(c cooldown, d delivery) RETURNS told_alert[]
LANGUAGE sql STABLE AS $$
    SELECT CASE WHEN d.overrides_level IS NOT NULL AND NOT c.rearmed AND c.rearmed_to IS NULL
                THEN c.told END
$$;

CREATE FUNCTION as_told(d delivery) RETURNS told_alert LANGUAGE sql STABLE
AS $$ SELECT (d.id, d.done_at, d.level, d.balance, d.threshold, d.period)::told_alert $$;

-- For deliveries that have just turned out to be sent: the cooldown runs from each.
CREATE FUNCTION note_told(ids text[]) RETURNS void LANGUAGE plpgsql :settings AS $$
DECLARE
    in_turn text[];
    late record;
BEGIN
    WITH noted AS (
        UPDATE cooldown c
        SET told = as_told(d) || still_running(c, d), latest = d.id, told_at = d.done_at,
            pending = nullif(c.pending, d.id), missed = nullif(c.missed, d.id),
            version = c.version + 1, recovered = false, rearmed = false, rearmed_to = NULL,
            voided_at = NULL
        FROM delivery d
        WHERE d.id = ANY (ids) AND NOT is_lost(d.status, d.remote_state)
          AND c.origin = ANY (ARRAY[d.origin]) AND c.account = ANY (ARRAY[d.account])
          AND c.channel = d.channel AND (c.told[1]).delivery IS DISTINCT FROM d.id
          AND d.id IN (c.pending, greatest(c.latest, d.id))
        RETURNING d.id, c.pending
    )
    SELECT coalesce(array_agg(id), '{}') INTO in_turn FROM noted WHERE pending IS NULL;
    IF cardinality(in_turn) = cardinality(ids) THEN
        RETURN;
    END IF;

    -- One may come late, after its claim lapsed or by its provider's report. A newer one that waits
    -- may then only cut in, and its pool judges whether it does.
    FOR late IN
        UPDATE cooldown c
        SET told = ARRAY(SELECT t FROM unnest(c.told) t WHERE t.delivery > d.id) || as_told(d)
                   || ARRAY(SELECT t FROM unnest(c.told) t WHERE t.delivery < d.id),
            told_at = greatest(c.told_at, d.done_at), version = c.version + 1
        FROM delivery d
        WHERE d.id = ANY (ids) AND (d.id <> ALL (in_turn) AND d.has_cooldown) IS TRUE
          AND NOT is_lost(d.status, d.remote_state)
          AND c.origin = ANY (ARRAY[d.origin]) AND c.account = ANY (ARRAY[d.account])
          AND c.channel = d.channel
        RETURNING c.pending, d.level
    LOOP
        UPDATE queue SET overrides_level = late.level, due_at = least(due_at, now())
        WHERE delivery = late.pending;
    END LOOP;
END $$;

-- For deliveries that have just ended without reaching anybody, and for review_list(). One that was
-- refused, lost or left unanswered is a miss; any other leaves the cooldown as it was before.
CREATE FUNCTION note_untold(ids text[]) RETURNS void LANGUAGE plpgsql :settings AS $$
DECLARE
    d delivery;
    c cooldown;
BEGIN
    FOR d IN
        SELECT * FROM (SELECT * FROM delivery WHERE id = ANY (ids) OFFSET 0) e
        WHERE e.has_cooldown AND (e.status <> 'sent' OR e.remote_state = 'failed' OR e.is_void)
        ORDER BY e.origin, e.account, e.channel
    LOOP
        SELECT * INTO c FROM cooldown
        WHERE origin = d.origin AND account = d.account AND channel = d.channel FOR UPDATE;
        CONTINUE WHEN NOT FOUND;

        IF d.status = 'sent' THEN
            c.told := ARRAY(SELECT t FROM unnest(c.told) t WHERE t.delivery <> d.id);
            c.voided_at := now();
        END IF;
        IF d.status IN ('sent', 'failed', 'unknown', 'retry') AND d.id IN (c.pending, c.latest) THEN
            IF d.id = c.pending THEN
                c.told := CASE WHEN d.overrides_level IS NOT NULL AND NOT c.rearmed THEN c.told END;
                c.recovered := false;
                c.rearmed := false;
            END IF;
            IF c.misses = 0 OR c.missed_address IS DISTINCT FROM d.address THEN
                c.misses := 1;
                c.dead_misses := 0;
            ELSIF c.missed IS DISTINCT FROM d.id THEN
                c.misses := least(c.misses + 1, 1000);
            END IF;
            c.miss := CASE WHEN d.status = 'unknown' OR d.status = 'retry' AND EXISTS (
                               SELECT FROM recipient WHERE delivery = d.id AND status = 'unknown')
                           THEN 'unanswered'
                           WHEN d.is_dead THEN 'dead' ELSE 'refused' END;
            c.dead_misses := least(c.dead_misses + (c.miss = 'dead')::integer, c.misses);
            SELECT d.id, d.id, now(), d.level, d.address, false, c.version + 1
            INTO c.latest, c.missed, c.missed_at, c.missed_level, c.missed_address, c.is_excused,
                 c.version;
        END IF;

        UPDATE cooldown
        SET pending = nullif(pending, d.id), version = c.version, latest = c.latest, told = c.told,
            voided_at = c.voided_at, recovered = c.recovered, rearmed = c.rearmed,
            missed = c.missed, missed_at = c.missed_at, missed_level = c.missed_level,
            missed_address = c.missed_address, miss = c.miss, misses = c.misses,
            dead_misses = c.dead_misses, is_excused = c.is_excused
        WHERE origin = d.origin AND account = d.account AND channel = d.channel;
    END LOOP;
END $$;

-- Accounts that are back past some of the levels that they were told, by that `version` of each.
CREATE FUNCTION rearm_levels(of_origin text, of_channel text, accounts text[], versions integer[],
                             levels text[]) RETURNS void LANGUAGE plpgsql :settings AS $$
BEGIN
    FOR i IN 1 .. cardinality(accounts) LOOP
        UPDATE cooldown SET rearmed_to = levels[i], voided_at = now()
        WHERE origin = of_origin AND account = accounts[i] AND channel = of_channel
          AND version = versions[i];
    END LOOP;
END $$;

-- The channel is up again, so the misses since `outage_began` were probably its own.
CREATE FUNCTION excuse_misses(of_channel text, outage_began timestamptz) RETURNS void
LANGUAGE plpgsql :settings AS $$
BEGIN
    UPDATE cooldown SET is_excused = true
    WHERE channel = of_channel AND missed_at >= outage_began AND NOT is_excused AND miss <> 'dead';
END $$;
