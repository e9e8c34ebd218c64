-- Records how attempts went.

-- Deliveries that ended unsent use up no cooldown: it returns to whoever had it before.
CREATE FUNCTION give_back(ids text[]) RETURNS void LANGUAGE plpgsql :settings AS $$
DECLARE
    before text[];
BEGIN
    WITH freed AS (
        UPDATE delivery SET holds = false WHERE id = ANY (ids) AND holds IS NOT FALSE
        RETURNING displaced
    )
    SELECT array_agg(displaced) INTO before FROM freed;
    UPDATE delivery SET holds = true WHERE id = ANY (before);
END $$;

-- A delivery turns out to have been sent, after its claim lapsed and it gave its cooldown back.
-- It takes that again, unless a newer one holds it. If that one still waits, it may now only cut
-- in, and its pool judges whether it does.
CREATE FUNCTION take_back(of_id text) RETURNS void LANGUAGE plpgsql :settings AS $$
DECLARE
    late delivery;
    holder delivery;
BEGIN
    SELECT * INTO late FROM delivery WHERE id = of_id;
    SELECT * INTO holder FROM delivery
    WHERE holds AND origin = late.origin AND account = late.account AND channel = late.channel
    FOR UPDATE;
    IF NOT FOUND OR holder.id < late.id AND holder.done_at IS NOT NULL THEN
        UPDATE delivery SET holds = false WHERE id = holder.id;
        UPDATE delivery SET holds = true WHERE id = late.id;
    ELSIF holder.done_at IS NULL THEN
        UPDATE delivery SET displaced = late.id, cuts_into = late.level, next_at = now()
        WHERE id = holder.id;
    END IF;
END $$;

-- Brings these deliveries' next try forward to now.
CREATE FUNCTION make_due(ids text[]) RETURNS boolean LANGUAGE plpgsql :settings AS $$
BEGIN
    UPDATE delivery
    SET next_at = CASE WHEN next_at IS NOT NULL THEN least(next_at, now()) END,
        rest_at = CASE WHEN rest_at IS NOT NULL THEN least(rest_at, now()) END,
        awaits_evidence = false
    WHERE id = ANY (ids);
    RETURN FOUND;
END $$;

-- What a pool has learnt about its channel. True if that has made deliveries due.
CREATE FUNCTION note_health(by_carrier text, accepted_ms bigint, is_down boolean, reason bytea,
                            health_event bytea)
RETURNS boolean LANGUAGE plpgsql :settings AS $$
DECLARE
    woken text[];
BEGIN
    -- Those that were refused in unclear words can now be judged.
    IF NOT is_down AND accepted_ms > 0 THEN
        UPDATE channel SET accepted_at = greatest(accepted_at, moment(accepted_ms))
        WHERE name = (SELECT name FROM channel WHERE name = by_carrier FOR UPDATE SKIP LOCKED);
        woken := ARRAY(SELECT id FROM delivery WHERE awaits_evidence AND carrier = by_carrier
                       AND failed_at < moment(accepted_ms) AND NOT claimed
                       LIMIT 10000 FOR UPDATE SKIP LOCKED);
    END IF;

    -- Of several daemons that see a channel go down or come back, the first tells of it.
    UPDATE channel SET down_since = CASE WHEN is_down THEN now() END, down_reason = reason
    WHERE name = by_carrier AND (down_since IS NOT NULL) <> is_down;
    IF FOUND THEN
        PERFORM raise_event(health_event);
    END IF;
    -- What failed before the verdict need not sit out its wait: the fallback or a probe takes it.
    IF is_down THEN
        woken := ARRAY(
            SELECT id FROM delivery
            WHERE queue = by_carrier AND origin = ANY (ARRAY(SELECT name FROM origin)) AND tier = 1
              AND coalesce(next_at, rest_at) > now() AND status <> 'deferred' AND NOT claimed
            FOR UPDATE SKIP LOCKED);
    END IF;
    RETURN CASE WHEN cardinality(woken) > 0 THEN make_due(woken) ELSE false END;
END $$;

-- Ends claims. For each delivery:
--   a NULL status only hands it back, at its old place in the queue;
--   a NULL wait makes it final, and `sent` with a wait has more addresses to try;
--   a NULL age says that no attempt was made.
-- One that is sent already, by another address or by a provider's report, stays so. A claim that
-- has lapsed counts for nothing, unless it was sent. Safe to repeat.
--
-- Returns the index and the lapses of each delivery that it left alone: more lapses than at the
-- claim tell a lost claim from a repeat. A row of NULLs says that other deliveries have come due.
CREATE FUNCTION settle(by_carrier text, confirm_ms bigint,
                       -- An element for each delivery.
                       ids text[], fences integer[], statuses text[], waits bigint[], ages bigint[],
                       doubts boolean[], spent bigint[], tiers integer[], refused boolean[],
                       awaits boolean[], failures bigint[], addresses text[], levels text[],
                       replies bytea[], refs bytea[], refund_days integer[], events bytea[],
                       balances text[], thresholds text[], sizes integer[],
                       -- An element for each delivery whose words are kept.
                       worded text[], subjects bytea[], texts bytea[], pages bytea[],
                       -- For note_health(), unless `is_down` is NULL.
                       accepted_ms bigint, is_down boolean, reason bytea, health_event bytea)
RETURNS TABLE (place bigint, lapses integer) LANGUAGE plpgsql :settings AS $$
DECLARE
    taken text[];
    dropped text[];
    unsent text[];
    lost text[];
    late text[];
    refunds integer[];
BEGIN
    WITH settled AS (
        UPDATE delivery d SET
            claimed = false, leased_until = NULL, started = false,
            status = CASE WHEN d.status = 'sent' THEN 'sent' ELSE coalesce(s.status, d.status) END,
            next_at = CASE WHEN s.status IS NULL THEN d.next_at
                           WHEN 'sent' NOT IN (s.status, d.status) THEN now() + span(s.wait) END,
            rest_at = CASE WHEN s.status IS NULL THEN d.rest_at
                           WHEN s.status = 'sent' OR d.rest_at IS NOT NULL
                           THEN now() + span(s.wait) END,
            done_at = CASE WHEN d.status = 'sent' THEN d.done_at
                           WHEN s.status = 'sent' OR s.status IS NOT NULL AND s.wait IS NULL
                           THEN clock_timestamp() - span(coalesce(s.age, 0)) END,
            queue = CASE WHEN s.doubt THEN by_carrier
                         WHEN d.unknowns > 0 THEN d.queue ELSE d.channel END,
            tier = coalesce(s.tier, d.tier), awaits_evidence = s.awaits,
            confirm_at = CASE WHEN confirm_ms > 0 AND (s.status = 'sent' OR s.doubt)
                              THEN now() + span(confirm_ms) ELSE d.confirm_at END,
            failed_at = coalesce(d.failed_at, moment(s.failure)),
            attempts = d.attempts + (s.age IS NOT NULL)::integer,
            unknowns = d.unknowns + (s.doubt AND s.age IS NOT NULL)::integer,
            refusals = d.refusals + s.refused::integer,
            retrying_ms = d.retrying_ms + s.spent,
            attempted_at = coalesce(now() - span(s.age), d.attempted_at),
            carrier = CASE WHEN s.age IS NULL THEN d.carrier ELSE by_carrier END,
            address = coalesce(s.address, d.address), level = coalesce(s.level, d.level),
            reply = coalesce(s.reply, d.reply), reference = coalesce(s.ref, d.reference),
            balance = coalesce(s.balance, d.balance), segments = coalesce(s.size, d.segments),
            threshold = coalesce(s.threshold, d.threshold)
        FROM unnest(ids, fences, statuses, waits, ages, doubts, spent, tiers, refused, awaits,
                    failures, addresses, levels, replies, refs, refund_days, events, balances,
                    thresholds, sizes)
             s(id, fence, status, wait, age, doubt, spent, tier, refused, awaits, failure, address,
               level, reply, ref, refund_day, event, balance, threshold, size)
        WHERE d.id = ANY (ARRAY[s.id])
          AND (d.claimed AND d.fence = s.fence OR s.status = 'sent' AND d.status <> 'sent')
        RETURNING d.id, d.cools, d.holds, d.status, s.status AS step, s.wait, s.refund_day, s.event
    ), raised AS (
        INSERT INTO event (key, body, routed)
        SELECT 'own:' || gen_random_uuid(), event, false FROM settled
        WHERE event IS NOT NULL AND status = step
    )
    SELECT coalesce(array_agg(id), '{}'),
           array_agg(id) FILTER (WHERE step <> 'sent' AND wait IS NULL),
           array_agg(id) FILTER (WHERE status IN ('cancelled', 'expired', 'withdrawn')),
           array_agg(id) FILTER (WHERE status IN ('failed', 'expired')),
           array_agg(id) FILTER (WHERE step = 'sent' AND cools AND NOT holds),
           array_agg(refund_day) FILTER (WHERE refund_day IS NOT NULL)
    INTO taken, dropped, unsent, lost, late, refunds FROM settled;

    IF cardinality(taken) < cardinality(ids) THEN
        RETURN QUERY SELECT s.place - 1, d.lapses FROM unnest(ids) WITH ORDINALITY s(id, place)
                     JOIN delivery d ON d.id = ANY (ARRAY[s.id]) WHERE s.id <> ALL (taken);
    END IF;
    IF cardinality(worded) > 0 THEN
        INSERT INTO message_text (delivery, subject, text, html)
        SELECT * FROM unnest(worded, subjects, texts, pages) t(id) WHERE t.id = ANY (taken)
        ON CONFLICT (delivery) DO UPDATE
        SET subject = excluded.subject, text = excluded.text, html = excluded.html;
    END IF;
    IF dropped IS NOT NULL THEN
        PERFORM end_recipients(dropped, 'cancelled');
    END IF;
    IF unsent IS NOT NULL THEN
        PERFORM give_back(unsent);
    END IF;
    IF lost IS NOT NULL THEN
        PERFORM note_setbacks(lost);
    END IF;
    PERFORM take_back(id) FROM unnest(late) id;
    IF refunds IS NOT NULL THEN
        UPDATE channel SET used_today = used_today - cardinality(array_positions(refunds, day))
        WHERE name = by_carrier;
    END IF;
    IF is_down IS NULL THEN
        RETURN;
    ELSIF note_health(by_carrier, accepted_ms, is_down, reason, health_event) THEN
        RETURN NEXT;
    END IF;
END $$;
