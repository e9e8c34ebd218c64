-- Keeps the ledger short.

-- Looks at one batch of the deliveries with ids between `after` and `before`. `last` is where to
-- go on, or NULL at the end.
CREATE FUNCTION prune(after text, before text, keep_ms bigint, OUT last text, OUT removed bigint)
LANGUAGE plpgsql :settings AS $$
DECLARE
    batch text[] := ARRAY(SELECT id FROM delivery WHERE id > after AND id < before
                          ORDER BY id LIMIT 1000);
BEGIN
    last := batch[cardinality(batch)];
    batch := ARRAY(SELECT id FROM delivery d
                   WHERE id = ANY (batch) AND ms(now()) - ms(done_at) > keep_ms
                     AND NOT EXISTS (SELECT FROM queue q WHERE q.delivery = d.id OFFSET 0)
                   FOR UPDATE SKIP LOCKED);
    PERFORM keep_outcomes(batch);
    DELETE FROM delivery WHERE id = ANY (batch);
    GET DIAGNOSTICS removed = ROW_COUNT;
END $$;

-- A batch of the deliveries that are a day overdue, and whose rule, route or channel has been in
-- no daemon's config for a day. `status` is what end_orphans() will make of each.
CREATE FUNCTION orphans()
RETURNS TABLE (id text, origin text, channel text, account text, customer text, level text,
               status text)
LANGUAGE plpgsql :settings AS $$
DECLARE
    horizon timestamptz := now() - interval '1 d';
BEGIN
    RETURN QUERY
    SELECT q.delivery, q.origin, q.channel, q.account,
           nullif(owner_of(q.origin, q.account), q.account), q.level,
           final_status(q.delivery, 'expired')
    FROM origin o, channel c, LATERAL (
        SELECT * FROM queue w
        WHERE w.carrier = c.name AND w.origin = o.name AND w.due_at < horizon AND w.is_next
          AND NOT is_leased(w) OFFSET 0) q
    WHERE least(o.known_at, c.known_at) < horizon LIMIT 1000;
END $$;

-- Returns how many this daemon was the first to end.
CREATE FUNCTION end_orphans(ids text[], events bytea[], reason text) RETURNS bigint
LANGUAGE plpgsql :settings AS $$
DECLARE
    ended bigint := 0;
BEGIN
    FOR i IN 1 .. cardinality(ids) LOOP
        IF end_waiting(ids[i], 'expired', reason) IS NOT NULL THEN
            PERFORM raise_event(events[i]);
            ended := ended + 1;
        END IF;
    END LOOP;
    RETURN ended;
END $$;

-- Cooldowns that have ended and are older than the history. A miss is remembered for longer than
-- the longest pause, or a dead address would start its count again. While its episode is open, a
-- cooldown also tells a reminder from a first alert.
CREATE FUNCTION sweep_cooldowns(horizon timestamptz, OUT removed bigint)
LANGUAGE plpgsql :settings AS $$
BEGIN
    DELETE FROM cooldown WHERE pending IS NULL AND ctid = ANY (ARRAY(
        SELECT c.ctid
        FROM (SELECT name, least(horizon, cooling_since(name)) AS since FROM origin OFFSET 0) o,
        LATERAL (
            SELECT ctid FROM cooldown
            WHERE origin = o.name AND pending IS NULL
              AND coalesce(greatest(told_at, voided_at, missed_at + interval '60 d') < o.since, true)
              AND NOT EXISTS (SELECT FROM last_episode(o.name, cooldown.account) e
                              WHERE e.ended_at IS NULL OFFSET 0)
            OFFSET 0) c
        LIMIT 10000));
    GET DIAGNOSTICS removed = ROW_COUNT;
END $$;

-- One batch of everything else that has outlived its use. `removed` is 0 once none is left.
CREATE FUNCTION sweep(keep_ms bigint, OUT removed bigint) LANGUAGE plpgsql :settings AS $$
DECLARE
    horizon timestamptz := now() - span(least(keep_ms, ms(now())));
BEGIN
    DELETE FROM daemon WHERE seen_at < now() - interval '1 d';
    DELETE FROM action WHERE at < horizon;
    DELETE FROM request WHERE at < now() - interval '1 d';
    DELETE FROM mute WHERE NOT in_force(until);
    DELETE FROM event WHERE key = ANY (ARRAY(
        SELECT key FROM event e WHERE received_at < horizon AND routed
        AND NOT EXISTS (SELECT FROM message d WHERE d.event = e.key OFFSET 0) LIMIT 1000));
    GET DIAGNOSTICS removed = ROW_COUNT;
    removed := removed + sweep_scans(horizon) + sweep_cooldowns(horizon) + sweep_replies(horizon);
END $$;
