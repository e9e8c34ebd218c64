-- What operators do by command. Each one that changes something leaves a row in `action`.

-- Ends an account's cooldowns and pauses. NULL stands for every origin or channel.
CREATE FUNCTION reset_account(of_account text, of_origin text, of_channel text, who text)
RETURNS void LANGUAGE plpgsql :settings AS $$
BEGIN
    UPDATE cooldown SET told = NULL, misses = 0, voided_at = now()
    WHERE origin = ANY (ARRAY(SELECT name FROM origin WHERE fits(name, of_origin)))
      AND account = of_account AND fits(channel, of_channel);
    INSERT INTO action (who, command, account, target)
    VALUES (who, 'reset', of_account, nullif(concat_ws(' ', of_origin, of_channel), ''));
END $$;

-- Mutes an address, or an account if that is NULL. A mute for a time never shortens a customer's own
-- opt-out. What waits for an account comes due, so that its pool cancels it.
CREATE FUNCTION add_mute(of_account text, of_channel text, of_address text, ends timestamptz)
RETURNS boolean LANGUAGE plpgsql :settings AS $$
BEGIN
    PERFORM make_due(ARRAY(SELECT delivery FROM queue
                           WHERE account = of_account AND channel = of_channel AND due_at > now()))
    WHERE of_address IS NULL;
    INSERT INTO mute AS m (channel, key, is_of_address, address, account, reason, until)
    VALUES (of_channel, mute_key(of_address, of_account), of_address IS NOT NULL, of_address,
            of_account, 'operator', ends)
    ON CONFLICT (channel, key) DO UPDATE
    SET reason = 'operator', since = now(), until = ends, address = of_address
    WHERE m.until <= now() OR m.reason = 'operator' AND m.until IS DISTINCT FROM ends;
    RETURN FOUND;
END $$;

-- Returns whether any was still in force.
CREATE FUNCTION remove_mute(of_account text, of_channel text, of_address text)
RETURNS boolean LANGUAGE plpgsql :settings AS $$
DECLARE
    keys bytea[] := CASE WHEN of_address IS NULL
                         THEN ARRAY(SELECT key FROM mute WHERE account = of_account)
                         ELSE ARRAY[address_key(of_address)] END;
    was_muted boolean;
BEGIN
    WITH lifted AS (DELETE FROM mute WHERE channel = of_channel AND key = ANY (keys) RETURNING until)
    SELECT count(*) > 0 INTO was_muted FROM lifted WHERE in_force(until);
    RETURN was_muted;
END $$;

-- The action is filed under the account or, where none is known, under the address's key.
CREATE FUNCTION set_mute(of_account text, of_channel text, is_muted boolean, who text,
                         of_address text DEFAULT NULL, until_ms bigint DEFAULT 0,
                         event_body bytea DEFAULT NULL)
RETURNS boolean LANGUAGE plpgsql :settings AS $$
DECLARE
    is_changed boolean := CASE WHEN is_muted
        THEN add_mute(of_account, of_channel, of_address, moment(nullif(until_ms, 0)))
        ELSE remove_mute(of_account, of_channel, of_address) END;
BEGIN
    IF is_changed THEN
        INSERT INTO action (who, command, account, target)
        VALUES (who, CASE WHEN is_muted THEN 'mute' ELSE 'unmute' END,
                coalesce(of_account, address_key(of_address)::text), of_channel);
        PERFORM raise_event(event_body);
    END IF;
    RETURN is_changed;
END $$;

-- Has these rules scanned before their time.
CREATE FUNCTION want_scans(rules text[]) RETURNS void LANGUAGE plpgsql :settings AS $$
BEGIN
    UPDATE origin SET is_wanted = true WHERE name = ANY (rules) AND NOT is_wanted;
END $$;

-- Releases the hold that began at `since_ms`, for at most so many alerts, or any if 0. False if
-- that hold is over, or has this release already.
CREATE FUNCTION release_brake(of_rule text, who text, since_ms bigint, most bigint) RETURNS boolean
LANGUAGE plpgsql :settings AS $$
BEGIN
    UPDATE origin SET released = true, released_most = most
    WHERE name = of_rule AND ms(held_since) = since_ms
      AND NOT (released AND released_most = most);
    INSERT INTO action (who, command, target) SELECT who, 'release', of_rule WHERE FOUND;
    RETURN FOUND;
END $$;

-- Takes a channel to be up, until a message fails on it again. False unless it was down.
CREATE FUNCTION clear_channel(of_channel text, who text, up_event bytea) RETURNS boolean
LANGUAGE plpgsql :settings AS $$
BEGIN
    UPDATE channel SET retried_at = now() WHERE name = of_channel AND down_since IS NOT NULL;
    IF NOT FOUND THEN
        RETURN false;
    END IF;
    PERFORM note_health(of_channel, 0, false, NULL, up_event);
    INSERT INTO action (who, command, target) VALUES (who, 'clear', of_channel);
    RETURN true;
END $$;
