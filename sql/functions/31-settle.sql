-- Records how attempts went.

-- How a claim on one address has ended. NULL leaves what the ledger has.
CREATE TYPE settlement AS (
    index integer, id text COLLATE "C", place smallint, fence bigint,
    -- The address. Without a status, it goes back to its old place in the queue.
    status text, is_final boolean, wait_ms bigint, tier smallint, address text,
    attempts integer, unknowns smallint, refusals smallint, retrying_ms bigint,
    awaits_witness boolean,
    new_list text, -- for spread()
    -- The attempt, if one was made so many milliseconds ago.
    age_ms bigint, is_in_doubt boolean, is_dead boolean, reply bytea, reference bytea,
    level text, balance text, threshold text, period bigint, segments smallint,
    subject bytea, text bytea, html bytea,
    refund_day integer, -- gives back a permit of that day
    -- The delivery as a whole. Its status is NULL once it has been sent.
    delivery_status text, is_last boolean, event bytea);

-- What only some settlements need.
CREATE FUNCTION follow_up(by_carrier text, taken settlement[]) RETURNS void
LANGUAGE plpgsql :settings AS $$
DECLARE
    s settlement;
    ended text[] := ARRAY(SELECT id FROM unnest(taken) WHERE is_last AND delivery_status <> 'sent');
BEGIN
    WITH kept AS (
        INSERT INTO attempt (delivery, number, place, at, address, carrier, status, reply)
        SELECT id, attempts, place, now() - span(age_ms), address, by_carrier, status, reply
        FROM unnest(taken) WHERE age_ms IS NOT NULL AND status <> 'sent'
        ON CONFLICT DO NOTHING RETURNING delivery, number
    )
    DELETE FROM attempt a USING kept k
    WHERE k.number > 20 AND a.delivery = ANY (ARRAY[k.delivery]) AND a.number <= k.number - 20;

    -- A report may have overtaken the failure that an event tells of.
    INSERT INTO event (key, body, routed)
    SELECT 'own:' || gen_random_uuid(), t.event, false FROM unnest(taken) t
    WHERE t.event IS NOT NULL
      AND t.delivery_status = (SELECT d.status FROM delivery d WHERE d.id = t.id);

    INSERT INTO message_text (delivery, subject, text, html)
    SELECT id, subject, text, html FROM unnest(taken) WHERE text IS NOT NULL
    ON CONFLICT (delivery) DO UPDATE
    SET subject = excluded.subject, text = excluded.text, html = excluded.html;

    FOR s IN SELECT * FROM unnest(taken) WHERE place > 0 OR new_list IS NOT NULL LOOP
        UPDATE recipient
        SET status = s.status, attempts = s.attempts, reply = coalesce(s.reply, reply),
            reference = coalesce(s.reference, reference)
        WHERE delivery = s.id AND address = s.address AND s.status IS NOT NULL
          AND (status <> 'sent' OR s.status = 'sent');
        PERFORM spread(s.id, s.new_list) FROM queue WHERE delivery = s.id AND s.new_list IS NOT NULL
        LIMIT 1;
        PERFORM end_addresses(s.id, 'cancelled') WHERE s.is_last;
        PERFORM pass_turn(s.id);
        PERFORM review_list(s.id);
    END LOOP;

    UPDATE channel SET tried_at = now()
    WHERE name = by_carrier AND down_since IS NOT NULL
      AND EXISTS (SELECT FROM unnest(taken) WHERE age_ms IS NOT NULL);
    PERFORM note_untold(ended);
    PERFORM note_pending_escalations(ARRAY(
        SELECT id FROM unnest(taken)
        WHERE is_last AND delivery_status IN ('failed', 'expired', 'unknown')));
    UPDATE channel c
    SET used_today = used_today - (SELECT count(*) FROM unnest(taken) WHERE refund_day = c.day)
    WHERE name = by_carrier AND EXISTS (SELECT FROM unnest(taken) WHERE refund_day IS NOT NULL);
END $$;

-- Most deliveries end with their first attempt, and are written only here. Like the next, this
-- returns the indexes of the settlements that it has applied.
CREATE FUNCTION end_first_tries(by_carrier text, confirm timestamptz, price numeric,
                                todo settlement[])
RETURNS integer[] LANGUAGE plpgsql :settings AS $$
DECLARE
    settled_at timestamptz := clock_timestamp();
    indexes integer[];
BEGIN
    WITH ended AS (
        DELETE FROM queue q USING unnest(todo) s
        WHERE q.delivery = ANY (ARRAY[s.id]) AND q.fence = s.fence AND s.is_final
          AND NOT q.is_recorded
        RETURNING s.index, q.delivery, q.origin, q.channel, q.account, q.event, q.overrides_level,
                  q.escalated_from, q.has_cooldown, q.created_at, q.lapses,
                  coalesce(s.address, q.address) AS address, coalesce(s.level, q.level) AS level,
                  s.delivery_status, s.attempts, s.unknowns, s.is_dead, s.reply, s.reference,
                  s.balance, s.threshold, s.period, s.segments,
                  settled_at - span(s.age_ms) AS attempted_at,
                  s.status = 'sent' OR s.is_in_doubt AS may_have_left
    ), inserted AS (
        INSERT INTO delivery (id, origin, channel, account, event, overrides_level, escalated_from,
                              has_cooldown, created_at, lapses, address, level, status, attempts,
                              unknowns, is_dead, reply, reference, balance, threshold, period,
                              segments, attempted_at, done_at, carrier, cost, confirm_at)
        SELECT delivery, origin, channel, account, event, overrides_level, escalated_from,
               has_cooldown, created_at, lapses, address, level, delivery_status, attempts,
               coalesce(unknowns, 0), is_dead, reply, reference, balance, threshold, moment(period),
               segments, attempted_at, coalesce(attempted_at, now()),
               CASE WHEN attempted_at IS NOT NULL THEN by_carrier END,
               CASE WHEN may_have_left THEN price * greatest(segments, 1) END,
               CASE WHEN may_have_left THEN confirm END
        FROM ended
    )
    SELECT coalesce(array_agg(index), '{}') INTO indexes FROM ended;
    RETURN indexes;
END $$;

-- Any other. A delivery that is sent already, to another address or by a provider's report, stays
-- so.
CREATE FUNCTION end_other_claims(by_carrier text, confirm timestamptz, price numeric,
                                 todo settlement[])
RETURNS integer[] LANGUAGE plpgsql :settings AS $$
DECLARE
    indexes integer[];
BEGIN
    PERFORM record_deliveries(ARRAY(SELECT id FROM unnest(todo) WHERE status IS NOT NULL));
    WITH ended AS (
        DELETE FROM queue q USING unnest(todo) s
        WHERE q.delivery = ANY (ARRAY[s.id]) AND q.place = s.place AND q.fence = s.fence
          AND (s.is_final OR q.status = 'sent')
        RETURNING q, s
    ), kept AS (
        UPDATE queue q
        SET fence = NULL, leased_until = NULL, started = false,
            status = coalesce(s.status, q.status), tier = coalesce(s.tier, q.tier),
            due_at = coalesce(now() + span(s.wait_ms), q.due_at),
            address = coalesce(s.address, q.address),
            carrier = CASE WHEN s.is_in_doubt THEN by_carrier
                           WHEN q.unknowns > 0 THEN q.carrier ELSE q.channel END,
            attempts = s.attempts, unknowns = coalesce(s.unknowns, 0),
            refusals = coalesce(s.refusals, 0), retrying_ms = coalesce(s.retrying_ms, 0),
            failed_at = coalesce(q.failed_at, now() - span(s.age_ms)),
            awaits_witness = CASE WHEN s.awaits_witness THEN by_carrier END
        FROM unnest(todo) s
        WHERE q.delivery = ANY (ARRAY[s.id]) AND q.place = s.place AND q.fence = s.fence
          AND NOT s.is_final AND q.status <> 'sent'
        RETURNING q, s
    ), taken AS (
        SELECT q, s, clock_timestamp() - span((s).age_ms) AS attempted_at,
               CASE WHEN (s).status = 'sent' OR (s).is_in_doubt
                    THEN price * greatest((s).segments, 1) END AS cost,
               CASE WHEN (s).status = 'sent' OR (s).is_in_doubt THEN confirm END AS confirm_at
        FROM (TABLE ended UNION ALL TABLE kept) t
    ), updated AS (
        UPDATE delivery d
        SET status = CASE WHEN d.status = 'sent' THEN d.status
                          ELSE coalesce((s).delivery_status, d.status) END,
            done_at = CASE WHEN d.status = 'sent' THEN d.done_at
                           WHEN (s).is_last OR (s).status = 'sent'
                           THEN coalesce(t.attempted_at, now()) END,
            attempts = greatest(d.attempts, (s).attempts), lapses = (q).lapses,
            unknowns = d.unknowns + ((s).is_in_doubt IS TRUE)::integer,
            is_dead = least(d.is_dead, (s).is_dead),
            overrides_level = (q).overrides_level, escalated_from = (q).escalated_from,
            address = coalesce(CASE WHEN (s).place = 0 THEN (s).address END, d.address),
            attempted_at = coalesce(t.attempted_at, d.attempted_at),
            carrier = CASE WHEN t.attempted_at IS NULL THEN d.carrier ELSE by_carrier END,
            cost = coalesce(d.cost + t.cost, t.cost, d.cost),
            confirm_at = coalesce(t.confirm_at, d.confirm_at),
            -- A list keeps what was said to its first success.
            (level, reply, reference, balance, threshold, segments, period) = (
                SELECT coalesce(n.level, d.level), coalesce(n.reply, d.reply),
                       coalesce(n.reference, d.reference), coalesce(n.balance, d.balance),
                       coalesce(n.threshold, d.threshold), coalesce(n.segments, d.segments),
                       coalesce(moment(n.period), d.period)
                FROM (SELECT (CASE WHEN (s).delivery_status IS NOT NULL THEN s END).*) n)
        FROM taken t
        WHERE (s).status IS NOT NULL AND d.id = ANY (ARRAY[(s).id])
    )
    SELECT coalesce(array_agg((s).index), '{}') INTO indexes FROM taken;
    RETURN indexes;
END $$;

-- Applies the settlements whose claims still stand, and returns their indexes.
CREATE FUNCTION end_claims(by_carrier text, confirm_ms bigint, price numeric, todo settlement[])
RETURNS integer[] LANGUAGE plpgsql :settings AS $$
DECLARE
    confirm timestamptz := now() + span(nullif(confirm_ms, 0));
    taken integer[] := end_first_tries(by_carrier, confirm, price, todo);
    sent text[];
    unusual settlement[];
BEGIN
    IF cardinality(taken) < cardinality(todo) THEN
        taken := taken || end_other_claims(by_carrier, confirm, price, ARRAY(
            SELECT s FROM unnest(todo) s WHERE index <> ALL (taken)));
    END IF;
    SELECT array_agg(id) FILTER (WHERE delivery_status = 'sent'),
           array_agg(s) FILTER (WHERE status IS DISTINCT FROM 'sent' OR place > 0
                                   OR text IS NOT NULL OR event IS NOT NULL)
    INTO sent, unusual FROM unnest(todo) s WHERE index = ANY (taken);
    IF sent IS NOT NULL THEN
        PERFORM note_told(sent);
    END IF;
    IF unusual IS NOT NULL THEN
        PERFORM follow_up(by_carrier, unusual);
    END IF;
    RETURN taken;
END $$;

-- A message was accepted after its claim had lapsed. That counts all the same, so the claim is
-- given back for long enough to be settled. False if the address is known as sent already.
CREATE FUNCTION reclaim(s settlement) RETURNS boolean LANGUAGE plpgsql :settings AS $$
BEGIN
    UPDATE queue SET fence = s.fence WHERE delivery = s.id AND place = s.place;
    IF FOUND THEN
        RETURN true;
    END IF;
    INSERT INTO queue (delivery, place, fence, is_recorded, origin, channel, carrier, account,
                       overrides_level, escalated_from, has_cooldown, lapses)
    SELECT id, s.place, s.fence, true, origin, channel, channel, account, overrides_level,
           escalated_from, has_cooldown, lapses
    FROM delivery d
    WHERE id = s.id AND coalesce((SELECT status FROM recipient
                                  WHERE delivery = s.id AND address = s.address), d.status) <> 'sent';
    RETURN FOUND;
END $$;

-- What a pool has learnt about its channel. True if that has made deliveries due.
CREATE FUNCTION note_health(by_carrier text, accepted_ms bigint, is_down boolean, reason bytea,
                            health_event bytea)
RETURNS boolean LANGUAGE plpgsql :settings AS $$
DECLARE
    last_accepted timestamptz;
BEGIN
    -- Of several daemons that see a channel go down or come back, the first tells of it.
    UPDATE channel SET down_since = CASE WHEN is_down THEN now() END, down_reason = reason
    WHERE name = by_carrier AND (down_since IS NOT NULL) <> is_down
    RETURNING coalesce(accepted_at, '-infinity') INTO last_accepted;
    IF FOUND THEN
        PERFORM raise_event(health_event);
        PERFORM excuse_misses(by_carrier, last_accepted) WHERE NOT is_down;
    END IF;

    IF NOT is_down THEN
        UPDATE channel
        SET accepted_at = greatest(accepted_at, least(moment(accepted_ms), clock_timestamp()))
        WHERE accepted_ms > 0
          AND name = (SELECT name FROM channel WHERE name = by_carrier FOR UPDATE SKIP LOCKED);
        -- Those that were refused in unclear words can now be judged.
        UPDATE queue SET due_at = least(due_at, now()), awaits_witness = NULL
        WHERE ctid = ANY (ARRAY(SELECT ctid FROM queue
                                WHERE awaits_witness = by_carrier AND fence IS NULL
                                  AND failed_at < moment(accepted_ms)
                                LIMIT 10000 FOR UPDATE SKIP LOCKED));
        RETURN FOUND;
    END IF;
    -- What failed before the verdict need not sit out its wait: the fallback or a probe takes it.
    RETURN make_due(ARRAY(
        SELECT delivery FROM queue
        WHERE carrier = by_carrier AND origin = ANY (ARRAY(SELECT name FROM origin)) AND tier = 1
          AND due_at > now() AND status <> 'deferred' AND fence IS NULL
        FOR UPDATE SKIP LOCKED));
END $$;

-- Ends claims, and takes note_health()'s arguments unless `is_down` is NULL. Safe to repeat.
--
-- Returns the index and the lapses of each settlement that it left alone: more lapses than at the
-- claim tell a lost claim from a repeat. A row of NULLs says that other deliveries have come due.
CREATE FUNCTION settle(by_carrier text, confirm_ms bigint, price numeric, settlements jsonb,
                       accepted_ms bigint, is_down boolean, reason bytea, health_event bytea)
RETURNS TABLE (index integer, lapses integer) LANGUAGE plpgsql :settings AS $$
DECLARE
    todo settlement[] := ARRAY(SELECT jsonb_populate_recordset(NULL::settlement, settlements));
    taken integer[] := end_claims(by_carrier, confirm_ms, price, todo);
    s settlement;
BEGIN
    IF cardinality(taken) < cardinality(todo) THEN
        FOR s IN SELECT * FROM unnest(todo) t WHERE t.index <> ALL (taken) LOOP
            IF s.status IS NOT DISTINCT FROM 'sent' AND reclaim(s) THEN
                PERFORM end_claims(by_carrier, confirm_ms, price, ARRAY[s]);
            ELSE
                RETURN QUERY SELECT s.index, greatest(
                    (SELECT max(q.lapses) FROM queue q WHERE q.delivery = s.id),
                    (SELECT d.lapses FROM delivery d WHERE d.id = s.id));
            END IF;
        END LOOP;
    END IF;
    IF is_down IS NOT NULL AND note_health(by_carrier, accepted_ms, is_down, reason, health_event)
    THEN
        RETURN QUERY SELECT NULL::integer, NULL::integer;
    END IF;
END $$;
