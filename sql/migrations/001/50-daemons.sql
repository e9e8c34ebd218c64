-- How daemons share the work with no leader, and keep the ledger tidy.

-- Says what a daemon's config holds. What stays unknown to every daemon for a day is an orphan.
CREATE FUNCTION enrol(origins text[], cooldowns bigint[], channels text[], is_new boolean)
RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO origin (name, cooldown_ms) SELECT * FROM unnest(origins, cooldowns) ORDER BY 1
    ON CONFLICT (name) DO UPDATE SET cooldown_ms = excluded.cooldown_ms, known_at = now();
    INSERT INTO channel (name) SELECT unnest(channels) ORDER BY 1
    ON CONFLICT (name) DO UPDATE SET known_at = now();

    -- A new config may have other quiet hours, delays or limits.
    IF is_new THEN
        UPDATE delivery SET next_at = now() WHERE id = ANY (ARRAY(
            SELECT id FROM delivery WHERE queue = ANY (channels) AND next_at > now()
            AND status = 'deferred' AND NOT claimed FOR UPDATE SKIP LOCKED));
    END IF;
END $$;

-- Keeps a daemon alive, and tells it the time and where work is due.
CREATE FUNCTION beat(daemon_id text, on_host text, as_pid integer, of_version text, once boolean,
                     queues text[])
RETURNS TABLE (kind text, name text) LANGUAGE plpgsql AS $$
BEGIN
    IF NOT EXISTS (SELECT FROM daemon WHERE id = daemon_id AND seen_at > now() - interval '2 s')
    THEN
        INSERT INTO daemon (id, host, pid, version, is_once)
        VALUES (daemon_id, on_host, as_pid, of_version, once)
        ON CONFLICT (id) DO UPDATE SET seen_at = now();
    END IF;

    RETURN QUERY
    SELECT 'queue', q.name COLLATE "C" FROM unnest(queues) q(name), LATERAL (
        SELECT FROM delivery d WHERE d.queue = q.name AND d.next_at <= now()
        AND NOT is_leased(d) LIMIT 1) due
    UNION ALL SELECT 'released', o.name FROM origin o WHERE o.released
    UNION ALL (SELECT 'events', '' FROM event WHERE NOT routed LIMIT 1)
    UNION ALL SELECT 'now', ms(clock_timestamp())::text;
END $$;

CREATE FUNCTION leave(daemon_id text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM daemon WHERE id = daemon_id;
END $$;

-- Takes a rule's scan, which is the daemon's for as long as it lives, or says how long to wait.
CREATE FUNCTION begin_scan(of_rule text, daemon_id text, interval_ms bigint, forced boolean,
                           OUT wait_ms bigint, OUT is_released boolean, OUT failed integer)
LANGUAGE plpgsql AS $$
DECLARE
    o origin;
BEGIN
    SELECT * INTO STRICT o FROM origin WHERE name = of_rule FOR UPDATE;
    is_released := o.released;
    failed := o.failures;
    wait_ms := greatest(0, CASE
        WHEN o.scanner <> daemon_id AND o.scanner IN (SELECT id FROM live_daemon) THEN 500
        WHEN forced OR o.scanner IS NOT NULL OR o.began_at IS NULL THEN 0
        WHEN o.failures > 0 THEN ms(o.ended_at) - ms(now())
                                 + least(interval_ms, 60000, 500 << least(o.failures, 7))
        WHEN o.released THEN 0
        ELSE least(ms(o.began_at) - ms(now()), 0) + interval_ms END);
    IF wait_ms = 0 THEN
        UPDATE origin
        SET scanner = daemon_id, began_at = now(),
            by_once = EXISTS (SELECT FROM daemon WHERE id = daemon_id AND is_once)
        WHERE name = of_rule;
    END IF;
END $$;

-- `counts` is due, queued, suppressed, skipped, held and took_ms; it is unused after a failure.
CREATE FUNCTION end_scan(of_rule text, daemon_id text, reason bytea, counts bigint[],
                         was_released boolean, held_event bytea)
RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    o origin;
BEGIN
    SELECT * INTO o FROM origin WHERE name = of_rule AND scanner = daemon_id FOR UPDATE;
    IF NOT FOUND THEN
        RETURN;
    ELSIF reason IS NOT NULL THEN
        UPDATE origin SET scanner = NULL, ended_at = now(), failures = failures + 1,
                          failure = reason WHERE name = of_rule;
        RETURN;
    END IF;

    UPDATE origin
    SET scanner = NULL, ended_at = now(), succeeded_at = now(), failures = 0, failure = NULL,
        due = counts[1], queued = counts[2], suppressed = counts[3], skipped = counts[4],
        held = counts[5], took_ms = counts[6], admitted = 0,
        held_since = CASE WHEN counts[5] > 0 THEN coalesce(held_since, now()) END,
        released = released AND NOT was_released AND counts[5] > 0
    WHERE name = of_rule;
    IF counts[5] > 0 AND o.held_since IS NULL THEN
        PERFORM raise_event(held_event);
    END IF;
END $$;

-- Instant checks share one brake's worth of accounts between two scans, and none while it holds.
CREATE FUNCTION admit(of_rule text, accounts bigint, brake bigint)
RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    UPDATE origin SET admitted = admitted + accounts
    WHERE name = of_rule AND held_since IS NULL AND admitted + accounts <= brake;
    RETURN FOUND;
END $$;

-- Looks at one batch of the deliveries with ids between `after` and `before`. `last` is where to
-- go on, or NULL at the end.
CREATE FUNCTION prune(after text, before text, keep_ms bigint, OUT last text, OUT removed bigint)
LANGUAGE plpgsql AS $$
DECLARE
    batch text[] := ARRAY(SELECT id FROM delivery WHERE id > after AND id < before
                          ORDER BY id LIMIT 1000);
BEGIN
    last := batch[cardinality(batch)];
    DELETE FROM delivery d
    WHERE id = ANY (batch) AND ms(now()) - ms(done_at) > keep_ms AND NOT (
        ms(now()) - ms(done_at) < coalesce((SELECT cooldown_ms FROM origin WHERE name = d.origin), 0)
        AND (holds OR EXISTS (
            SELECT FROM delivery h WHERE h.holds AND h.origin = d.origin AND h.account = d.account
            AND h.channel = d.channel AND h.displaced = d.id AND h.done_at IS NULL OFFSET 0)));
    GET DIAGNOSTICS removed = ROW_COUNT;
END $$;

-- One batch of everything else that has outlived its use. Returns how many rows it touched, and
-- how many of those were orphans.
CREATE FUNCTION sweep(keep_ms bigint, OUT touched bigint, OUT orphans bigint)
LANGUAGE plpgsql AS $$
DECLARE
    horizon timestamptz := now() - span(least(keep_ms, ms(now())));
    lost_origins text[] := ARRAY(SELECT name FROM origin WHERE known_at < now() - interval '1 d');
    lost_channels text[] := ARRAY(SELECT name FROM channel WHERE known_at < now() - interval '1 d');
    ids text[] := ARRAY(
        SELECT id FROM delivery WHERE next_at < now() - interval '1 d'
        AND (origin = ANY (lost_origins) OR queue = ANY (lost_channels))
        LIMIT 1000 FOR UPDATE SKIP LOCKED);
BEGIN
    UPDATE delivery
    SET status = 'expired', claimed = false, started = false, next_at = NULL, done_at = now(),
        reply = 'its rule, route or channel is in no daemon''s config'
    WHERE id = ANY (ids);
    PERFORM give_back(ids);
    orphans := cardinality(ids);

    DELETE FROM daemon WHERE seen_at < now() - interval '1 d';
    DELETE FROM action WHERE at < horizon;
    DELETE FROM event WHERE key = ANY (ARRAY(
        SELECT key FROM event e WHERE received_at < horizon AND routed
        AND NOT EXISTS (SELECT FROM delivery d WHERE d.event = e.key OFFSET 0) LIMIT 1000));
    GET DIAGNOSTICS touched = ROW_COUNT;
    touched := touched + orphans;
END $$;
