-- Retrying and cancelling by hand. Each change leaves a row in `action`.

-- Puts a final delivery back in the queue, under its old id and with a clean start. False if a
-- later one has taken its place.
CREATE FUNCTION revive(of_id text, due timestamptz) RETURNS boolean
LANGUAGE plpgsql :settings AS $$
DECLARE
    d delivery;
BEGIN
    SELECT * INTO d FROM delivery WHERE id = of_id FOR UPDATE;
    IF d.done_at IS NULL THEN
        RETURN false;
    ELSIF d.has_cooldown THEN
        INSERT INTO cooldown AS c (origin, account, channel, pending)
        VALUES (d.origin, d.account, d.channel, of_id)
        ON CONFLICT (origin, account, channel) DO UPDATE SET pending = of_id
        WHERE c.pending IS NULL AND (c.latest > of_id) IS NOT TRUE;
        IF NOT FOUND THEN
            RETURN false;
        END IF;
    END IF;

    INSERT INTO attempt (delivery, number, place, at, address, carrier, status, reply)
    SELECT of_id, d.attempts, 0, d.attempted_at, d.address, d.carrier,
           CASE WHEN d.status = 'sent' THEN 'undelivered' ELSE d.status END,
           CASE WHEN d.status = 'sent' THEN d.remote_detail ELSE d.reply END
    WHERE d.attempted_at IS NOT NULL
      AND NOT EXISTS (SELECT FROM attempt WHERE delivery = of_id AND number = d.attempts);
    -- What it has cost stays in the period in which it was billed.
    UPDATE attempt SET cost = coalesce(cost, 0) + d.cost
    WHERE d.cost IS NOT NULL AND ctid = (SELECT ctid FROM attempt WHERE delivery = of_id
                                         ORDER BY number DESC LIMIT 1);
    UPDATE delivery
    SET status = 'queued', cost = NULL, done_at = NULL, is_dead = NULL,
        recovered = false, recovery_ms = NULL, reference = NULL, remote_state = NULL,
        remote_detail = NULL, remote_at = NULL
    WHERE id = of_id;
    DELETE FROM recipient WHERE delivery = of_id;
    INSERT INTO queue (delivery, is_recorded, origin, channel, account, event, address, level,
                       overrides_level, escalated_from, has_cooldown, created_at, due_at, carrier,
                       weight, lapses, attempts, unknowns)
    VALUES (of_id, true, d.origin, d.channel, d.account, d.event, d.address, d.level,
            d.overrides_level, d.escalated_from, d.has_cooldown, d.created_at, due,
            coalesce(CASE WHEN d.status = 'unknown' THEN d.carrier END, d.channel),
            coalesce((SELECT length(body) FROM event WHERE key = d.event), 0), d.lapses,
            d.attempts, d.unknowns);
    RETURN true;
END $$;

-- What a delivery that waits would end as. One that may have left already is unknown.
CREATE FUNCTION final_status(of_id text, as_status text) RETURNS text
LANGUAGE plpgsql STABLE :settings AS $$
BEGIN
    RETURN (SELECT CASE WHEN status = 'sent' THEN status
                        WHEN unknowns > 0
                          OR EXISTS (SELECT FROM queue WHERE delivery = of_id AND started)
                        THEN 'unknown' ELSE as_status END
            FROM message WHERE id = of_id);
END $$;

-- Ends a delivery as `cancelled` or `expired`, and returns its new status; NULL unless it waited.
CREATE FUNCTION end_waiting(of_id text, as_status text, reason text) RETURNS text
LANGUAGE plpgsql :settings AS $$
DECLARE
    q queue;
    ended text;
BEGIN
    SELECT * INTO q FROM queue WHERE delivery = of_id AND is_next FOR UPDATE;
    IF NOT FOUND THEN
        RETURN NULL;
    END IF;
    PERFORM record_deliveries(ARRAY[of_id]);
    ended := final_status(of_id, as_status);
    UPDATE delivery
    SET status = ended, done_at = coalesce(done_at, now()),
        reply = CASE WHEN ended = 'sent' THEN reply ELSE convert_to(reason, 'UTF8') END,
        unknowns = unknowns + q.started::integer, lapses = q.lapses + (q.fence IS NOT NULL)::integer
    WHERE id = of_id;
    PERFORM end_addresses(of_id, as_status);
    PERFORM note_untold(ARRAY[of_id]) WHERE ended <> 'sent';
    RETURN ended;
END $$;

-- The two that take a delivery return it as it was, if there is one, with whether it was changed.
-- A delivery that a daemon is working on is left to it.
CREATE TYPE intervention AS (origin text, channel text, account text, status text,
                             is_waiting boolean, is_claimed boolean, is_changed boolean,
                             is_in_doubt boolean);

CREATE FUNCTION intervene(of_id text) RETURNS SETOF intervention LANGUAGE plpgsql :settings AS $$
BEGIN
    PERFORM FROM queue WHERE delivery = of_id FOR UPDATE;
    RETURN QUERY
    SELECT m.origin, m.channel, m.account,
           CASE WHEN m.status = 'sent' AND m.remote_state = 'failed' THEN 'undelivered'
                ELSE m.status END,
           q.is_next IS TRUE, is_leased(q), false, q.started OR m.unknowns > 0
    FROM message m LEFT JOIN queue q ON q.delivery = of_id AND q.is_next WHERE m.id = of_id;
END $$;

CREATE FUNCTION requeue(of_id text, who text) RETURNS SETOF intervention
LANGUAGE plpgsql :settings AS $$
DECLARE
    i intervention;
BEGIN
    FOR i IN SELECT * FROM intervene(of_id) LOOP
        IF i.is_waiting AND NOT i.is_claimed THEN
            PERFORM make_due(ARRAY[of_id]);
            i.is_changed := true;
        ELSIF NOT i.is_waiting AND i.status NOT IN ('sent', 'imported') THEN
            i.is_changed := revive(of_id, now());
        END IF;
        INSERT INTO action (who, command, account, target)
        SELECT who, 'retry', owner_of(i.origin, i.account), of_id WHERE i.is_changed;
        RETURN NEXT i;
    END LOOP;
END $$;

CREATE FUNCTION retry(of_id text, who text) RETURNS SETOF intervention
LANGUAGE plpgsql :settings AS $$
DECLARE
    i intervention;
BEGIN
    FOR i IN SELECT * FROM requeue(of_id, who) LOOP
        -- The daemons then ask the provider, even if it is down or has asked for a pause.
        UPDATE channel SET retried_at = now() WHERE name = i.channel AND i.is_changed;
        RETURN NEXT i;
    END LOOP;
END $$;

CREATE FUNCTION cancel(of_id text, who text) RETURNS SETOF intervention
LANGUAGE plpgsql :settings AS $$
DECLARE
    i intervention;
BEGIN
    FOR i IN SELECT * FROM intervene(of_id) LOOP
        IF NOT i.is_claimed THEN
            i.is_changed := end_waiting(of_id, 'cancelled', 'cancelled by ' || who) IS NOT NULL;
        END IF;
        INSERT INTO action (who, command, account, target)
        SELECT who, 'cancel', owner_of(i.origin, i.account), of_id WHERE i.is_changed;
        RETURN NEXT i;
    END LOOP;
END $$;
