-- What waits, and what the daemons know of why.

-- Replaces what a daemon has said of its outages.
CREATE FUNCTION publish_outages(daemon_id text, peers text[], names text[], reasons bytea[],
                                effects text[], ages bigint[])
RETURNS void LANGUAGE plpgsql :settings AS $$
BEGIN
    DELETE FROM outage WHERE daemon = daemon_id;
    INSERT INTO outage (daemon, peer, name, reason, effect, since)
    SELECT daemon_id, o.peer, o.name, o.reason, o.effect, now() - span(o.age)
    FROM unnest(peers, names, reasons, effects, ages) o(peer, name, reason, effect, age);
END $$;

-- Each once, however many daemons have it.
CREATE FUNCTION open_outages()
RETURNS TABLE (peer text, name text, reason bytea, effect text, since bigint)
LANGUAGE plpgsql :settings AS $$
BEGIN
    RETURN QUERY
    SELECT DISTINCT ON (o.peer, o.name) o.peer, o.name, o.reason, o.effect, ms(o.since)
    FROM outage o JOIN live_daemon d ON d.id = o.daemon ORDER BY o.peer, o.name, o.since;
END $$;

-- A row for each channel and origin that has deliveries waiting. It reads the first `most` of each
-- tier. `unanswered` are those that have failed since the channel last had a message accepted.
CREATE FUNCTION queue_reports(most integer, on_host text, as_pid integer)
RETURNS TABLE (channel text, origin text, reads text, is_served boolean, waiting bigint,
               due bigint, due_since bigint, unanswered bigint, failed_at bigint,
               newest_queued_at bigint, reply bytea, address text, accepted_at bigint,
               is_down boolean, last_slot bigint, spacing real)
LANGUAGE plpgsql :settings AS $$
BEGIN
    RETURN QUERY
    SELECT c.name, o.name, o.reads,
           EXISTS (SELECT FROM daemon d JOIN live_daemon USING (id)
                   WHERE c.name = ANY (d.channels) AND o.name = ANY (d.origins)
                     AND (d.host, d.pid) <> (on_host, as_pid)),
           q.waiting, q.due, ms(q.due_since), q.unanswered, ms(q.failed_at), ms(q.queued_at),
           d.reply, d.address, ms(c.accepted_at), c.down_since IS NOT NULL,
           ms(c.last_slot), c.spacing
    FROM channel c, origin o, LATERAL (
        SELECT count(*) AS waiting, count(*) FILTER (WHERE w.due_at <= now()) AS due,
               min(w.due_at) AS due_since, count(*) FILTER (WHERE w.is_unanswered) AS unanswered,
               min(w.failed_at) FILTER (WHERE w.is_unanswered) AS failed_at,
               max(w.created_at) FILTER (WHERE w.is_unanswered) AS queued_at,
               (array_agg(w.delivery) FILTER (WHERE w.is_unanswered))[1] AS example
        FROM unnest(ARRAY[0, 1, 2]) l(tier), LATERAL (
            SELECT n.due_at, n.failed_at, n.created_at, n.delivery,
                   n.tier = 1 AND n.status = 'retry'
                   AND n.failed_at >= coalesce(c.accepted_at, '-infinity') AS is_unanswered
            FROM queue n
            WHERE n.carrier = c.name AND n.origin = o.name AND n.tier = l.tier AND n.is_next
            ORDER BY 1 LIMIT most) w) q
    LEFT JOIN delivery d ON d.id = ANY (ARRAY[q.example])
    WHERE q.waiting > 0 ORDER BY c.name, o.name;
END $$;

-- The last moment at which somebody could have sent. Without a daemon, as under cron, work waits
-- for the next run because the operator has chosen so.
CREATE FUNCTION attended_at() RETURNS bigint LANGUAGE plpgsql :settings AS $$
BEGIN
    RETURN ms(CASE WHEN EXISTS (SELECT FROM live_daemon WHERE NOT is_once)
                     OR NOT EXISTS (SELECT FROM origin WHERE by_once)
                   THEN clock_timestamp()
                   ELSE (SELECT max(ended_at) FROM origin) END);
END $$;

-- The other work that can be late: a row for each scan that is running, and one with no rule for
-- alertd's own events that are not yet routed.
CREATE FUNCTION work_in_progress() RETURNS TABLE (rule text, since bigint, usual_ms bigint)
LANGUAGE plpgsql :settings AS $$
BEGIN
    RETURN QUERY
    SELECT o.name, ms(o.began_at), o.took_ms FROM origin o JOIN live_daemon d ON d.id = o.scanner
    UNION ALL (SELECT NULL, ms(e.received_at), 0 FROM event e WHERE NOT e.routed
               ORDER BY e.received_at LIMIT 1);
END $$;

-- The channels on which `fewest` or more, and over half, of the messages attempted since `since_ms`
-- were refused or reported lost. `first_id` is of over 10 minutes before that; see delivery_late.
-- It stops counting the others once they are as many as the lost ones.
CREATE FUNCTION losing_channels(since_ms bigint, first_id text, fewest integer)
RETURNS TABLE (channel text, lost bigint, attempted bigint, since bigint)
LANGUAGE plpgsql :settings AS $$
DECLARE
    horizon timestamptz := moment(since_ms);
    of_carrier ALIAS FOR channel;
BEGIN
    FOR channel, lost, since IN
        SELECT c.name, l.count, ms(l.min) FROM channel c, LATERAL (
            SELECT count(*), min(attempted_at) FROM delivery
            WHERE (status = 'failed' OR remote_state = 'failed')
              AND carrier = c.name AND attempted_at >= horizon) l
        WHERE l.count >= fewest ORDER BY c.name
    LOOP
        SELECT lost + count(*) INTO attempted FROM (
            SELECT FROM (
                SELECT status, remote_state FROM delivery
                WHERE attempted_at - created_at > interval '10 min'
                  AND carrier = of_carrier AND attempted_at >= horizon
                UNION ALL
                SELECT status, remote_state FROM delivery
                WHERE id >= first_id
                  AND (attempted_at - created_at <= interval '10 min'
                       AND carrier = of_carrier AND attempted_at >= horizon) IS TRUE) d
            WHERE NOT is_lost(status, remote_state) LIMIT lost) others;
        IF 2 * lost > attempted THEN
            RETURN NEXT;
        END IF;
    END LOOP;
END $$;

-- What was said of the newest of them.
CREATE FUNCTION loss_reasons(of_carrier text, since_ms bigint, most integer)
RETURNS TABLE (reason bytea, address text) LANGUAGE plpgsql :settings AS $$
BEGIN
    RETURN QUERY
    SELECT CASE WHEN d.remote_state = 'failed' THEN d.remote_detail ELSE d.reply END, d.address
    FROM delivery d
    WHERE (d.status = 'failed' OR d.remote_state = 'failed')
      AND d.carrier = of_carrier AND d.attempted_at >= moment(since_ms)
    ORDER BY d.attempted_at DESC LIMIT most;
END $$;
