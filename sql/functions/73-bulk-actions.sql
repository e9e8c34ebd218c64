-- Retrying and cancelling all that a filter matches, and doing a request once.

-- The deliveries that `retry` would change. Of an account's alerts only the last can come back.
CREATE FUNCTION retriable(of_status text, first text, before text) RETURNS SETOF text
LANGUAGE plpgsql STABLE :settings AS $$
BEGIN
    RETURN QUERY
    SELECT delivery FROM queue WHERE is_next AND due_at > now() AND fence IS NULL
    UNION
    SELECT e.id FROM (
        SELECT DISTINCT ON (origin, account, channel, CASE WHEN NOT has_cooldown THEN id END) *
        FROM (SELECT id, origin, account, channel, has_cooldown, status, remote_state, done_at
              FROM delivery
              WHERE status IN ('failed', 'expired', 'unknown', 'cancelled', 'withdrawn')
                AND id >= first AND id < before
              UNION ALL
              SELECT id, origin, account, channel, has_cooldown, status, remote_state, done_at
              FROM delivery
              WHERE remote_state = 'failed' AND id >= first AND id < before
                AND (status = 'sent') IS TRUE) d
        WHERE done_at IS NOT NULL AND has_status(status, remote_state, true, of_status)
        ORDER BY origin, account, channel, CASE WHEN NOT has_cooldown THEN id END, id DESC) e
    WHERE NOT e.has_cooldown OR NOT EXISTS (
        SELECT FROM cooldown c
        WHERE c.origin = e.origin AND c.account = e.account AND c.channel = e.channel
          AND (c.pending IS NOT NULL OR c.latest > e.id) OFFSET 0);
END $$;

-- Counts what `of_command` would change among the deliveries that history() lists, and orders it
-- if they are no more than `at_most`.
CREATE FUNCTION order_bulk(of_id text, of_event text, of_status text, of_origin text,
                           of_channel text, first text, before text, of_addresses text[],
                           ended bigint[], of_command text, at_most bigint, by_whom text)
RETURNS TABLE (matched bigint, in_doubt bigint, channels text) LANGUAGE plpgsql :settings AS $$
DECLARE
    ids text[];
BEGIN
    first := first_ended(first, ended);
    ids := CASE WHEN of_command = 'retry' THEN ARRAY(SELECT retriable(of_status, first, before))
                ELSE ARRAY(SELECT delivery FROM queue WHERE is_next) END;
    SELECT array_agg(id), count(*), count(*) FILTER (WHERE unknowns > 0),
           string_agg(DISTINCT channel, ',')
    INTO ids, matched, in_doubt, channels
    FROM (SELECT * FROM message WHERE id = ANY (ids) OFFSET 0) m
    WHERE id >= first AND id < before
      AND (of_id IS NULL OR id = lower(of_id)
           OR CASE WHEN of_origin IS NULL THEN owner_of(origin, account) ELSE account END = of_id)
      AND fits(event, of_event) AND fits(origin, of_origin) AND fits(channel, of_channel)
      AND has_status(status, remote_state, done_at IS NOT NULL, of_status)
      AND went_to(address, of_addresses) AND during(ms(done_at), ended);
    INSERT INTO bulk_step SELECT id, of_command, by_whom FROM unnest(ids) id WHERE matched <= at_most
    ORDER BY id ON CONFLICT (delivery) DO UPDATE SET command = of_command, who = by_whom;
    RETURN NEXT;
END $$;

-- One short batch of what was ordered. What it retries goes behind the first tries of other alerts.
-- A cancellation waits for a delivery that a daemon is working on.
CREATE FUNCTION work_bulk(OUT done bigint, OUT has_more boolean) LANGUAGE plpgsql :settings AS $$
DECLARE
    s bulk_step;
    i intervention;
    channels text[];
BEGIN
    done := 0;
    FOR s IN SELECT * FROM bulk_step b
             WHERE NOT EXISTS (SELECT FROM queue q WHERE q.delivery = b.delivery AND is_leased(q)
                                                     AND b.command = 'cancel' OFFSET 0)
             ORDER BY delivery LIMIT 100 FOR UPDATE SKIP LOCKED
    LOOP
        IF s.command = 'retry' THEN
            SELECT * INTO i FROM requeue(s.delivery, s.who);
            UPDATE queue SET tier = 2
            WHERE delivery = s.delivery AND i.is_changed AND NOT i.is_waiting;
            channels := channels || i.channel;
        ELSE
            SELECT * INTO i FROM cancel(s.delivery, s.who);
            CONTINUE WHEN i.is_claimed;
        END IF;
        DELETE FROM bulk_step WHERE delivery = s.delivery;
        done := done + 1;
    END LOOP;
    UPDATE channel SET retried_at = now() WHERE name = ANY (channels);
    has_more := EXISTS (SELECT FROM bulk_step);
END $$;

-- No row if the request is new, and now the caller's. Else what is known of the first.
CREATE FUNCTION begin_request(of_key text) RETURNS TABLE (at bigint, answer bytea)
LANGUAGE plpgsql :settings AS $$
BEGIN
    INSERT INTO request (key) VALUES (of_key) ON CONFLICT DO NOTHING;
    IF NOT FOUND THEN
        RETURN QUERY SELECT coalesce(ms(r.at), ms(now())), r.answer
                     FROM (SELECT) one LEFT JOIN request r ON r.key = of_key;
    END IF;
END $$;

-- Without an answer it was refused, and may be made again.
CREATE FUNCTION end_request(of_key text, its_answer bytea) RETURNS void
LANGUAGE plpgsql :settings AS $$
BEGIN
    UPDATE request SET answer = its_answer WHERE key = of_key;
    DELETE FROM request WHERE key = of_key AND its_answer IS NULL;
END $$;
