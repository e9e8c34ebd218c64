-- What operators do by command. Each one that changes something leaves a row in `action`.

-- The two that take a delivery return it as it was, if there is one, with whether it was changed.
-- A delivery that a daemon is working on is left to it.
CREATE TYPE intervention AS (origin text, channel text, account text, status text,
                             is_claimed boolean, is_changed boolean, is_in_doubt boolean);

CREATE FUNCTION intervene(of_id text) RETURNS SETOF intervention LANGUAGE plpgsql AS $$
BEGIN
    RETURN QUERY
    SELECT origin, channel, account, status, is_leased(delivery), false,
           started OR unknowns > 0
    FROM delivery WHERE id = of_id FOR UPDATE;
END $$;

CREATE FUNCTION retry(of_id text, who text) RETURNS SETOF intervention LANGUAGE plpgsql AS $$
DECLARE
    i intervention;
BEGIN
    FOR i IN SELECT * FROM intervene(of_id) LOOP
        IF NOT i.is_claimed AND i.status NOT IN ('sent', 'imported') THEN
            UPDATE delivery SET next_at = least(next_at, now())
            WHERE id = of_id AND done_at IS NULL;
            i.is_changed := FOUND;
            IF NOT i.is_changed THEN
                i.is_changed := revive(of_id, now());
            END IF;
        END IF;
        INSERT INTO action (who, command, account, target)
        SELECT who, 'retry', i.account, of_id WHERE i.is_changed;
        RETURN NEXT i;
    END LOOP;
END $$;

-- One that may have left already ends as unknown, and so keeps its cooldown.
CREATE FUNCTION cancel(of_id text, who text) RETURNS SETOF intervention LANGUAGE plpgsql AS $$
DECLARE
    i intervention;
BEGIN
    FOR i IN SELECT * FROM intervene(of_id) LOOP
        UPDATE delivery
        SET status = CASE WHEN i.is_in_doubt THEN 'unknown' ELSE 'cancelled' END,
            unknowns = unknowns + started::integer, lapses = lapses + claimed::integer,
            claimed = false, started = false, next_at = NULL, done_at = now(),
            reply = convert_to('cancelled by ' || who, 'UTF8')
        WHERE id = of_id AND done_at IS NULL AND NOT i.is_claimed;
        i.is_changed := FOUND;
        IF i.is_changed AND NOT i.is_in_doubt THEN
            PERFORM give_back(ARRAY[of_id]);
        END IF;
        INSERT INTO action (who, command, account, target)
        SELECT who, 'cancel', i.account, of_id WHERE i.is_changed;
        RETURN NEXT i;
    END LOOP;
END $$;

-- Ends an account's cooldowns, also those that a waiting delivery would give back. NULL stands
-- for every origin or channel.
CREATE FUNCTION reset_account(of_account text, of_origin text, of_channel text, who text)
RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    UPDATE delivery SET reset = true WHERE id = ANY (ARRAY(
        SELECT CASE WHEN done_at IS NULL THEN displaced ELSE id END FROM delivery
        WHERE id = ANY (deliveries_of(of_account)) AND holds IS NOT FALSE
          AND fits(origin, of_origin) AND fits(channel, of_channel)));
    INSERT INTO action (who, command, account, target)
    VALUES (who, 'reset', of_account, nullif(concat_ws(' ', of_origin, of_channel), ''));
END $$;

-- What waits comes due, so that its pool cancels it.
CREATE FUNCTION set_mute(of_account text, of_channel text, is_muted boolean, who text)
RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    ids text[] := deliveries_of(of_account);
BEGIN
    IF is_muted THEN
        UPDATE delivery SET next_at = now()
        WHERE id = ANY (ids) AND channel = of_channel AND next_at > now() AND NOT claimed;
        INSERT INTO mute (account, channel, reason) VALUES (of_account, of_channel, 'operator')
        ON CONFLICT DO NOTHING;
    ELSE
        DELETE FROM mute WHERE account = of_account AND channel = of_channel;
    END IF;
    INSERT INTO action (who, command, account, target)
    SELECT who, CASE WHEN is_muted THEN 'mute' ELSE 'unmute' END, of_account, of_channel
    WHERE FOUND;
    RETURN FOUND;
END $$;

-- Returns how many alerts the brake holds; NULL, and nothing changes, if it holds none.
CREATE FUNCTION release_brake(of_rule text, who text) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    alerts bigint;
BEGIN
    UPDATE origin SET released = true WHERE name = of_rule AND held_since IS NOT NULL
    RETURNING held INTO alerts;
    INSERT INTO action (who, command, target) SELECT who, 'release', of_rule WHERE FOUND;
    RETURN alerts;
END $$;

-- Keeps a provider's answer to `history --refresh`.
CREATE FUNCTION note_remote(of_id text, state text, detail bytea) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    UPDATE delivery SET remote_state = state, remote_detail = detail, remote_at = now()
    WHERE id = of_id;
END $$;
