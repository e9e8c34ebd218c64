-- How daemons share the work with no leader.

-- A channel that appears as another of its kind disappears is probably that one under a new name,
-- so it inherits the opt-outs. Call it before the channels are enrolled.
CREATE FUNCTION inherit_mutes(channels text[], media text[])
RETURNS TABLE (heir text, donor text, mutes bigint) LANGUAGE plpgsql :settings AS $$
DECLARE
    last_config timestamptz := (SELECT max(known_at) FROM channel);
BEGIN
    FOR heir, donor IN
        SELECT n.name, c.name FROM unnest(channels, media) n(name, medium), channel c
        WHERE c.known_at = last_config AND c.name <> ALL (channels)
          AND coalesce(c.medium = n.medium, true)
          AND NOT EXISTS (SELECT FROM channel k WHERE k.name = n.name AND k.known_at = last_config)
          AND NOT EXISTS (SELECT FROM daemon d JOIN live_daemon USING (id)
                          WHERE n.name = ANY (d.channels))
    LOOP
        INSERT INTO mute SELECT (jsonb_populate_record(m, jsonb_build_object('channel', heir))).*
        FROM mute m WHERE channel = donor ON CONFLICT DO NOTHING;
        GET DIAGNOSTICS mutes = ROW_COUNT;
        IF mutes > 0 THEN
            RETURN NEXT;
        END IF;
    END LOOP;
END $$;

-- Says what a daemon's config holds. What stays unknown to every daemon for a day is an orphan.
-- `terms` is NULL unless the config has just been loaded. Returns the rows of inherit_mutes().
CREATE FUNCTION enrol(origins text[], cooldowns bigint[], sources text[], channels text[],
                      media text[], terms text[])
RETURNS TABLE (heir text, donor text, mutes bigint) LANGUAGE plpgsql :settings AS $$
DECLARE
    changed text[];
BEGIN
    INSERT INTO origin (name, cooldown_ms, reads)
    SELECT * FROM unnest(origins, cooldowns, sources) ORDER BY 1
    ON CONFLICT (name) DO UPDATE
    SET cooldown_ms = excluded.cooldown_ms, reads = excluded.reads, known_at = now();

    RETURN QUERY SELECT * FROM inherit_mutes(channels, media);
    changed := ARRAY(SELECT n.name FROM unnest(channels, terms) n(name, terms)
                     JOIN channel c ON c.name = n.name
                     WHERE n.terms IS NOT NULL AND n.terms IS DISTINCT FROM c.deferral_terms);
    INSERT INTO channel AS c (name, medium, deferral_terms)
    SELECT * FROM unnest(channels, media, terms) ORDER BY 1
    ON CONFLICT (name) DO UPDATE
    SET medium = excluded.medium, known_at = now(),
        deferral_terms = coalesce(excluded.deferral_terms, c.deferral_terms);

    -- With other quiet hours, delays or limits, what was deferred is judged again.
    PERFORM make_due(ARRAY(
        SELECT delivery FROM queue
        WHERE carrier = ANY (changed) AND due_at > now() AND status = 'deferred'
        FOR UPDATE SKIP LOCKED));
END $$;

-- Keeps a daemon alive, and tells it the time and the news. The kinds of row:
--   queue     the channel `name` has work due from `origin`, which `reads` that rule's accounts
--   channel   the channel `name` last had a message accepted `at`, and a retry asked for `then_at`
--   scan      the rule `name` is to be scanned before its time
--   bulk      a retry or a cancellation by filter is unfinished
--   events    alertd's own events wait
--   now       the time is `at`; always the last
CREATE FUNCTION beat(daemon_id text, on_host text, as_pid integer, of_version text, once boolean,
                     of_origins text[], queues text[])
RETURNS TABLE (kind text, name text, origin text, reads text, at bigint, then_at bigint)
LANGUAGE plpgsql :settings AS $$
BEGIN
    IF NOT EXISTS (SELECT FROM daemon WHERE id = daemon_id
                                        AND seen_at BETWEEN now() - interval '2 s' AND now())
    THEN
        INSERT INTO daemon (id, host, pid, version, is_once, origins, channels)
        VALUES (daemon_id, on_host, as_pid, of_version, once, of_origins, queues)
        ON CONFLICT (id) DO UPDATE SET seen_at = now();
    END IF;

    RETURN QUERY
    SELECT 'channel', c.name, NULL COLLATE "C", NULL COLLATE "C", ms(c.accepted_at),
           ms(c.retried_at)
    FROM channel c WHERE c.name = ANY (queues)
    UNION ALL
    SELECT 'queue', q.name COLLATE "C", o.name, o.reads, NULL, NULL
    FROM unnest(queues) q(name), origin o, LATERAL (
        SELECT FROM unnest(ARRAY[0, 1, 2]) l(tier), LATERAL (
            SELECT FROM queue w
            WHERE w.carrier = q.name AND w.origin = o.name AND w.tier = l.tier AND w.due_at <= now()
              AND w.is_next AND NOT is_leased(w)
            LIMIT 1) first
        LIMIT 1) due
    UNION ALL SELECT 'scan', o.name, NULL, NULL, NULL, NULL FROM origin o
              WHERE o.released OR o.is_wanted
    UNION ALL (SELECT 'bulk', '', NULL, NULL, NULL, NULL FROM bulk_step LIMIT 1)
    UNION ALL (SELECT 'events', '', NULL, NULL, NULL, NULL FROM event WHERE NOT routed LIMIT 1);
    RETURN QUERY SELECT 'now', '', NULL, NULL, ms(clock_timestamp()), NULL::bigint;
END $$;

CREATE FUNCTION leave(daemon_id text) RETURNS void LANGUAGE plpgsql :settings AS $$
BEGIN
    DELETE FROM daemon WHERE id = daemon_id;
END $$;
