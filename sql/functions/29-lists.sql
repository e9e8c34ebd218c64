-- A list has a row in the queue for each address, and `recipient` keeps how each has fared. Only
-- one of them `is_next`, so that a list is never in two daemons' hands.

-- Gives a row to each of `addresses` that the delivery has not had yet.
CREATE FUNCTION spread(of_id text, addresses text) RETURNS void LANGUAGE plpgsql :settings AS $$
DECLARE
    q queue;
BEGIN
    PERFORM record_deliveries(ARRAY[of_id]);
    UPDATE delivery SET address = addresses WHERE id = of_id AND status <> 'sent';
    SELECT * INTO STRICT q FROM queue WHERE delivery = of_id ORDER BY place DESC LIMIT 1;
    DELETE FROM queue WHERE delivery = of_id AND place = 0;
    -- An address that joins later starts afresh.
    IF q.place > 0 THEN
        SELECT q.channel, 'queued', now(), 0, 0, 0, 0, 0, NULL
        INTO q.carrier, q.status, q.due_at, q.tier, q.attempts, q.unknowns, q.refusals,
             q.retrying_ms, q.failed_at;
    END IF;
    q.place := greatest(q.place, (SELECT max(place) + 1 FROM recipient WHERE delivery = of_id));
    FOREACH q.address IN ARRAY string_to_array(addresses, ',') LOOP
        CONTINUE WHEN EXISTS (SELECT FROM recipient
                              WHERE delivery = of_id AND lower(address) = lower(q.address COLLATE "C"));
        q.place := q.place + 1;
        INSERT INTO queue SELECT q.*;
        INSERT INTO recipient (delivery, address, place, status, attempts)
        VALUES (of_id, q.address, q.place, 'queued', 0);
    END LOOP;
END $$;

-- Those that have not been tried go first, so that a slow address keeps no other waiting.
CREATE FUNCTION pass_turn(of_id text) RETURNS void LANGUAGE plpgsql :settings AS $$
BEGIN
    UPDATE queue q SET is_next = q.place = n.place, lapses = n.lapses
    FROM (SELECT place, greatest(max(lapses) OVER (), (SELECT lapses FROM delivery WHERE id = of_id))
          FROM queue WHERE delivery = of_id
          ORDER BY fence IS NULL, tier > 0, greatest(due_at, now()), tier, due_at, place
          LIMIT 1) n(place, lapses)
    WHERE q.delivery = of_id;
END $$;

-- Takes out of the queue all that is left of a delivery.
CREATE FUNCTION end_addresses(of_id text, as_status text) RETURNS void
LANGUAGE plpgsql :settings AS $$
BEGIN
    WITH ended AS (DELETE FROM queue WHERE delivery = of_id RETURNING address, status)
    UPDATE recipient r SET status = as_status FROM ended e
    WHERE r.delivery = of_id AND r.address = e.address AND e.status NOT IN ('unknown', 'sent');
END $$;

-- After news of one address. A list that has reached nobody is a miss as soon as its other addresses
-- are only retried, or a full mailbox would keep one that missed waiting until `give_up_after`.
CREATE FUNCTION review_list(of_id text) RETURNS void LANGUAGE plpgsql :settings AS $$
DECLARE
    d delivery := (SELECT x FROM delivery x WHERE id = of_id);
    statuses text[] := ARRAY(SELECT status FROM recipient WHERE delivery = of_id);
    waiting text[] := ARRAY(SELECT status FROM queue WHERE delivery = of_id);
    is_noted boolean := EXISTS (SELECT FROM cooldown WHERE origin = d.origin AND account = d.account
                                                       AND channel = d.channel AND missed = of_id);
    has_reached boolean := EXISTS (SELECT FROM recipient WHERE delivery = of_id AND status = 'sent'
                                   AND d.remote_states ->> address IS DISTINCT FROM 'failed');
BEGIN
    IF statuses = '{}' OR d.remote_state = 'failed' THEN
        RETURN;
    ELSIF has_reached THEN
        UPDATE delivery SET done_at = now(), is_void = NULL
        WHERE id = of_id AND (is_void OR is_noted);
        PERFORM note_told(ARRAY[of_id]) WHERE is_noted;
        RETURN;
    END IF;

    UPDATE delivery SET is_void = true WHERE id = of_id AND status = 'sent' AND is_void IS NULL;
    IF waiting = '{}' AND d.status = 'sent' THEN
        UPDATE delivery SET remote_state = 'failed' WHERE id = of_id AND 'unknown' <> ALL (statuses);
        PERFORM note_untold(ARRAY[of_id]);
        PERFORM note_pending_escalations(ARRAY[of_id]);
    ELSIF waiting <> '{}' AND 'retry' = ALL (waiting) AND NOT is_noted
          AND (d.status = 'sent' OR NOT d.is_dead AND statuses && '{failed,unknown}') THEN
        PERFORM note_untold(ARRAY[of_id]);
    END IF;
END $$;
