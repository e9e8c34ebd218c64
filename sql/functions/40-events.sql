-- Events: alertd's own on their way out, and anyone's on their way to becoming deliveries.

-- NULL, which stands for an event that no route wants, costs nothing.
CREATE FUNCTION raise_event(event_body bytea) RETURNS void LANGUAGE plpgsql :settings AS $$
BEGIN
    INSERT INTO event (key, body, routed)
    SELECT 'own:' || gen_random_uuid(), event_body, false WHERE event_body IS NOT NULL;
END $$;

-- A page of about 1 MiB at most. It starts past the key `after`, so that events which cannot be
-- routed yet hide no others.
CREATE FUNCTION own_events(after text) RETURNS TABLE (key text, body bytea) LANGUAGE plpgsql :settings AS $$
DECLARE
    since timestamptz := coalesce((SELECT received_at FROM event e WHERE e.key = after),
                                  '-infinity');
BEGIN
    RETURN QUERY
    SELECT page.key, page.body FROM (
        SELECT first.*, sum(length(first.body)) OVER (ROWS UNBOUNDED PRECEDING) AS bytes FROM (
            SELECT e.key, e.body FROM event e
            WHERE NOT e.routed AND (e.received_at, e.key) > (since, after)
            ORDER BY e.received_at, e.key LIMIT 200) first) page
    WHERE page.bytes - length(page.body) < 1 << 20;
END $$;

-- Records events with all of their deliveries. One that was seen before records nothing, but
-- revives what was withdrawn. No pool takes the deliveries for `reserve_ms`.
-- Returns the keys of the events that were new, and the deliveries that now wait.
CREATE FUNCTION record_events(keys text[], bodies bytea[], deliveries jsonb, reserve_ms bigint)
RETURNS TABLE (cause text, delivery_id text, delivery_channel text, delivery_origin text)
LANGUAGE plpgsql :settings AS $$
DECLARE
    fresh text[];
    queued text[];
    due_at timestamptz := now() + span(reserve_ms);
BEGIN
    WITH seen AS (
        INSERT INTO event (key, body, routed)
        SELECT key, body, true FROM unnest(keys, bodies) e(key, body) ORDER BY key COLLATE "C"
        ON CONFLICT (key) DO UPDATE SET routed = true WHERE NOT event.routed
        RETURNING key
    )
    SELECT coalesce(array_agg(key), '{}') INTO fresh FROM seen;
    RETURN QUERY SELECT unnest(fresh), NULL, NULL, NULL;

    IF cardinality(fresh) < cardinality(keys) THEN
        RETURN QUERY
        WITH withdrawn AS MATERIALIZED (
            SELECT event, id, channel, origin FROM delivery
            WHERE event = ANY (keys) AND status = 'withdrawn'
        )
        SELECT event, id, channel, origin FROM withdrawn WHERE revive(id, due_at);
    END IF;

    queued := ARRAY(SELECT enqueue(ARRAY(
        SELECT n FROM jsonb_populate_recordset(NULL::new_delivery, deliveries) n
        WHERE (n.event IN (SELECT unnest(fresh))) IS TRUE), due_at));
    RETURN QUERY SELECT event, delivery, channel, origin FROM queue WHERE delivery = ANY (queued);
END $$;
