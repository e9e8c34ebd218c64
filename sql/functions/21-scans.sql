-- Whose turn it is to scan a rule, and the rule's brake.

-- Takes a rule's scan, which is the daemon's for as long as it lives, or says how long to wait.
CREATE FUNCTION begin_scan(of_rule text, daemon_id text, interval_ms bigint, forced boolean,
                           does_escalate boolean,
                           OUT wait_ms bigint, OUT is_released boolean, OUT failed integer,
                           OUT last_due bigint, OUT released_most bigint)
LANGUAGE plpgsql :settings AS $$
DECLARE
    o origin;
BEGIN
    SELECT * INTO STRICT o FROM origin WHERE name = of_rule FOR UPDATE;
    UPDATE origin SET escalates = does_escalate WHERE name = of_rule AND escalates <> does_escalate;
    is_released := o.released;
    released_most := o.released_most;
    failed := o.failures;
    last_due := coalesce(o.due, -1);
    wait_ms := greatest(0, CASE
        WHEN o.scanner <> daemon_id AND o.scanner IN (SELECT id FROM live_daemon) THEN 500
        WHEN forced OR o.scanner IS NOT NULL OR o.began_at IS NULL THEN 0
        WHEN o.failures > 0 THEN ms(o.ended_at) - ms(now())
                                 + least(interval_ms, 60000, 500 << least(o.failures, 7))
        WHEN o.released THEN 0
        -- However many resets come, scans take no more than a fifth of the time.
        WHEN o.is_wanted THEN least(least(ms(o.ended_at) - ms(now()), 0) + 4 * o.took_ms,
                                    least(ms(o.began_at) - ms(now()), 0) + interval_ms)
        ELSE least(ms(o.began_at) - ms(now()), 0) + interval_ms END);
    IF wait_ms = 0 THEN
        UPDATE origin
        SET scanner = daemon_id, began_at = now(), is_wanted = false,
            by_once = EXISTS (SELECT FROM daemon WHERE id = daemon_id AND is_once)
        WHERE name = of_rule;
    END IF;
END $$;

-- A scan is about to pass the brake. If it is cut short, the rest are counted anew.
CREATE FUNCTION use_release(of_rule text) RETURNS void LANGUAGE plpgsql :settings AS $$
BEGIN
    UPDATE origin SET released = false, held_since = NULL, held = 0 WHERE name = of_rule;
END $$;

-- `counts` is due, queued, suppressed, skipped, held, took_ms, waiting and missed. Of a scan that
-- failed, only a hold is kept.
CREATE FUNCTION end_scan(of_rule text, daemon_id text, reason bytea, counts bigint[],
                         held_event bytea)
RETURNS void LANGUAGE plpgsql :settings AS $$
DECLARE
    o origin;
BEGIN
    SELECT * INTO o FROM origin WHERE name = of_rule AND scanner = daemon_id FOR UPDATE;
    IF NOT FOUND THEN
        RETURN;
    ELSIF reason IS NOT NULL THEN
        UPDATE origin SET scanner = NULL, ended_at = now(), failures = failures + 1,
                          failure = reason WHERE name = of_rule;
    ELSE
        UPDATE origin
        SET scanner = NULL, ended_at = now(), succeeded_at = now(), failures = 0, failure = NULL,
            due = counts[1], queued = counts[2], suppressed = counts[3], skipped = counts[4],
            took_ms = counts[6], waiting = counts[7], missed = counts[8], admitted = 0, held = 0,
            held_since = NULL, released = released AND counts[5] > 0
        WHERE name = of_rule;
    END IF;

    IF counts[5] > 0 THEN
        UPDATE origin SET held = counts[5], held_since = coalesce(o.held_since, now())
        WHERE name = of_rule;
        PERFORM raise_event(held_event) WHERE o.held_since IS NULL;
    END IF;
END $$;

-- Instant checks share one brake's worth of accounts between two scans, and none while it holds.
CREATE FUNCTION admit(of_rule text, accounts bigint, brake bigint)
RETURNS boolean LANGUAGE plpgsql :settings AS $$
BEGIN
    UPDATE origin SET admitted = admitted + accounts
    WHERE name = of_rule AND held_since IS NULL AND admitted + accounts <= brake;
    RETURN FOUND;
END $$;
