-- What operators do by command. Each one that changes something leaves a row in `action`.

-- Ends an account's cooldowns and pauses. NULL stands for every origin or channel.
CREATE FUNCTION reset_account(of_account text, of_origin text, of_channel text, who text)
RETURNS void LANGUAGE plpgsql :settings AS $$
DECLARE
    accounts text[] := accounts_of(of_account);
BEGIN
    UPDATE cooldown SET told = NULL, misses = 0, voided_at = now()
    WHERE origin = ANY (ARRAY(SELECT name FROM origin WHERE fits(name, of_origin)))
      AND account = ANY (accounts) AND fits(channel, of_channel)
      AND CASE WHEN of_origin IS NULL THEN owner_of(origin, account) ELSE account END = of_account;
    INSERT INTO action (who, command, account, target)
    VALUES (who, 'reset', owner_of(of_origin, of_account),
            nullif(concat_ws(' ', of_origin, of_channel), ''));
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
