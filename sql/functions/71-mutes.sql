-- An operator's mute and unmute.

-- It is filed under the account or, where none is known, under the address's key.
CREATE FUNCTION note_mute_action(who text, command text, of_account text, of_address text,
                                 of_channel text, of_topic text, ends timestamptz, event bytea)
RETURNS void LANGUAGE plpgsql :settings AS $$
BEGIN
    INSERT INTO action (who, command, account, target, topic, until)
    VALUES (who, command, coalesce(of_account, address_key(of_address)::text), of_channel, of_topic,
            ends);
    PERFORM raise_event(event);
END $$;

-- Mutes an address, or an account if that is NULL. Of two such mutes the longer stays, and `ends_at`
-- is its end. What waits for an account comes due, so that its pool cancels it.
CREATE FUNCTION add_mute(of_account text, of_address text, of_channel text, of_topic text,
                         until_ms bigint, who text, event bytea,
                         OUT is_changed boolean, OUT ends_at bigint)
LANGUAGE plpgsql :settings AS $$
DECLARE
    ends timestamptz := moment(nullif(until_ms, 0));
    its_key bytea := mute_key(of_address, of_account);
    accounts text[] := accounts_of(of_account);
BEGIN
    PERFORM make_due(ARRAY(SELECT delivery FROM queue
                           WHERE account = ANY (accounts) AND owner_of(origin, account) = of_account
                             AND channel = of_channel AND due_at > now()))
    WHERE of_address IS NULL;
    INSERT INTO mute AS m (key, channel, topic, source, is_of_address, address, account, reason, until)
    VALUES (its_key, of_channel, coalesce(of_topic, ''), 'operator', of_address IS NOT NULL,
            of_address, of_account, 'operator', ends)
    ON CONFLICT (key, channel, topic, source) DO UPDATE
    SET since = now(), until = ends, address = of_address
    WHERE m.until < coalesce(ends, 'infinity');
    is_changed := FOUND;
    PERFORM note_mute_action(who, 'mute', of_account, of_address, of_channel, of_topic, ends, event)
    WHERE is_changed;
    SELECT ms(until) INTO ends_at FROM mute
    WHERE key = its_key AND channel = of_channel AND topic = coalesce(of_topic, '')
      AND source = 'operator';
END $$;

-- Lifts the operator's mutes or the customer's opt-outs: as `of_operator` says or, if that is NULL,
-- the operator's while any stands. `channels` are as for covers(). `events` has one for each
-- address, and then one for the account, whose past addresses count too.
CREATE FUNCTION lift_mutes(of_account text, addresses text[], channels text[], of_topic text,
                           of_operator boolean, who text, events bytea[], OUT is_changed boolean,
                           OUT has_lifted_mute boolean, OUT mute_stays boolean,
                           OUT opt_out_stays boolean)
LANGUAGE plpgsql :settings AS $$
DECLARE
    own_keys bytea[] := ARRAY(SELECT key FROM mute WHERE account = of_account);
    all_keys bytea[] := own_keys || ARRAY(SELECT address_key(a) FROM unnest(addresses) a);
    keys bytea[];
BEGIN
    is_changed := false;
    of_operator := coalesce(of_operator, EXISTS (
        SELECT FROM mute m WHERE m.key = ANY (all_keys) AND m.source = 'operator'
                             AND covers(m, channels, of_topic)));
    FOR i IN 1 .. cardinality(events) LOOP
        keys := CASE WHEN addresses[i] IS NULL THEN own_keys ELSE ARRAY[address_key(addresses[i])] END;
        DELETE FROM mute m
        WHERE m.key = ANY (keys) AND covers(m, channels, of_topic) AND fits(m.topic, of_topic)
          AND (m.source = 'operator') = of_operator;
        CONTINUE WHEN NOT FOUND;
        is_changed := true;
        PERFORM note_mute_action(who, 'unmute', of_account, addresses[i], channels[1], of_topic,
                                 NULL, events[i]);
    END LOOP;
    has_lifted_mute := is_changed AND of_operator;
    SELECT bool_or(m.source = 'operator') IS TRUE, bool_or(m.source <> 'operator') IS TRUE
    INTO mute_stays, opt_out_stays
    FROM mute m WHERE m.key = ANY (all_keys) AND covers(m, channels, of_topic);
END $$;
