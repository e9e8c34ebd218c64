-- Alerts that did not arrive, on their way to a daemon that judges whether another channel sends.

-- For deliveries that have just been refused, reported lost, left unanswered or given up.
CREATE FUNCTION note_pending_escalations(ids text[]) RETURNS void LANGUAGE plpgsql :settings AS $$
DECLARE
    rules text[] := ARRAY(SELECT name FROM origin WHERE escalates);
BEGIN
    INSERT INTO pending_escalation (delivery, origin, account)
    SELECT d.id, d.origin, d.account FROM delivery d
    WHERE cardinality(rules) > 0 AND d.id = ANY (ids) AND (d.origin = ANY (rules)) IS TRUE;
END $$;

-- Hands out a batch, and again after 3 s unless it has been dropped. A report may come before its
-- send is settled, and then waits for that.
CREATE FUNCTION take_pending_escalations(of_rule text)
RETURNS TABLE (id bigint, account text, channel text, address text, still_stands boolean)
LANGUAGE plpgsql :settings AS $$
BEGIN
    RETURN QUERY
    WITH taken AS (
        UPDATE pending_escalation s SET next_at = now() + interval '3 s'
        WHERE s.id = ANY (ARRAY(
            SELECT t.id FROM pending_escalation t WHERE t.origin = of_rule AND t.next_at <= now()
            ORDER BY t.next_at LIMIT 1000 FOR UPDATE SKIP LOCKED))
        RETURNING s.id, s.account, s.delivery
    )
    SELECT t.id, t.account, d.channel, d.address,
           d.status IN ('expired', 'unknown') OR is_lost(d.status, d.remote_state)
    FROM taken t, LATERAL (SELECT * FROM delivery x WHERE x.id = t.delivery OFFSET 0) d
    WHERE d.done_at IS NOT NULL;
END $$;

CREATE FUNCTION drop_pending_escalations(ids bigint[]) RETURNS void LANGUAGE plpgsql :settings AS $$
BEGIN
    DELETE FROM pending_escalation WHERE id = ANY (ids);
END $$;

-- Waiting alerts become escalations, and so come due for their pool to waive the delay.
CREATE FUNCTION skip_delay(ids text[], from_channels text[]) RETURNS boolean
LANGUAGE plpgsql :settings AS $$
BEGIN
    UPDATE queue q
    SET escalated_from = h.channel,
        due_at = CASE WHEN q.status = 'deferred' THEN now() ELSE q.due_at END
    FROM unnest(ids, from_channels) h(id, channel)
    WHERE q.delivery = ANY (ARRAY[h.id]) AND q.escalated_from IS NULL AND q.fence IS NULL;
    RETURN FOUND;
END $$;
