-- What customers ask for themselves: STOP and START, complaints, the unsubscribe link.

-- One byte a row.
CREATE FUNCTION read_link_key() RETURNS SETOF integer LANGUAGE plpgsql :settings AS $$
BEGIN
    RETURN QUERY SELECT get_byte(key, i) FROM link_key, generate_series(0, length(key) - 1) i
                 WHERE is_only ORDER BY i;
END $$;

-- The index of each pair that is muted.
CREATE FUNCTION muted_addresses(channels text[], addresses text[]) RETURNS SETOF bigint
LANGUAGE plpgsql :settings AS $$
BEGIN
    RETURN QUERY
    SELECT a.place - 1 FROM unnest(channels, addresses) WITH ORDINALITY a(channel, address, place)
    JOIN mute m ON m.channel = a.channel AND m.key = ANY (ARRAY[address_key(a.address)])
    WHERE in_force(m.until);
END $$;

-- Both return whether they changed anything. A customer's mute replaces one that would end by
-- itself, and a customer cannot lift an operator's.
CREATE FUNCTION opt_out(of_channel text, of_address text, of_account text, why text)
RETURNS boolean LANGUAGE plpgsql :settings AS $$
BEGIN
    INSERT INTO mute AS m (channel, key, is_of_address, address, account, reason)
    VALUES (of_channel, mute_key(of_address, of_account), of_address IS NOT NULL, of_address,
            of_account, why)
    ON CONFLICT (channel, key) DO UPDATE SET reason = why, since = now(), until = NULL
    WHERE m.until IS NOT NULL;
    RETURN FOUND;
END $$;

CREATE FUNCTION opt_in(of_channel text, of_address text, of_account text) RETURNS boolean
LANGUAGE plpgsql :settings AS $$
BEGIN
    -- Also with an address: 0.1.0 muted the whole account when a provider said "unsubscribed".
    DELETE FROM mute WHERE channel = of_channel AND reason <> 'operator'
                       AND key IN (address_key(of_address), mute_key(NULL, of_account));
    RETURN FOUND;
END $$;

-- A provider refused a send because the customer has opted out. That belongs to the address, or
-- to the account on a channel without addresses. Safe to repeat.
CREATE FUNCTION note_unsubscribed(of_channel text, of_account text, of_address text, event bytea)
RETURNS void LANGUAGE plpgsql :settings AS $$
BEGIN
    IF of_address IS NULL AND of_account = '' THEN
        RETURN;
    ELSIF opt_out(of_channel, of_address, nullif(of_account, ''), 'unsubscribed') THEN
        PERFORM raise_event(event);
    END IF;
END $$;

-- Returns the index of each request that changed something.
CREATE FUNCTION record_opt_out_requests(channels text[], addresses text[], accounts text[], mutes boolean[],
                               reasons text[], tags bytea[], times bigint[], events bytea[])
RETURNS SETOF bigint LANGUAGE plpgsql :settings AS $$
DECLARE
    c record;
BEGIN
    DELETE FROM opt_out_request WHERE ctid = ANY (ARRAY(
        SELECT ctid FROM opt_out_request WHERE received_at < now() - interval '30 d'
        LIMIT 100 + cardinality(channels) FOR UPDATE SKIP LOCKED));
    FOR c IN
        SELECT *, address_key(coalesce(address, account)) AS key,
               CASE WHEN made IS NOT NULL THEN least(moment(made), now()) END AS made_at
        FROM unnest(channels, addresses, accounts, mutes, reasons, tags, times, events)
             WITH ORDINALITY u(channel, address, account, mute, reason, tag, made, event, place)
        ORDER BY channel, key, place
    LOOP
        -- The row that this writes makes a second daemon with the same request wait.
        INSERT INTO opt_out_request AS old (channel, key, tag, made_at)
        VALUES (c.channel, c.key, c.tag, c.made_at)
        ON CONFLICT (channel, key, tag)
        DO UPDATE SET made_at = coalesce(c.made_at, old.made_at), received_at = now()
        WHERE c.tag = '' AND coalesce(c.made_at >= old.made_at, true);
        CONTINUE WHEN NOT FOUND;

        IF (CASE WHEN c.mute THEN opt_out(c.channel, c.address, c.account, c.reason)
                 ELSE opt_in(c.channel, c.address, c.account) END) THEN
            PERFORM raise_event(c.event);
            RETURN NEXT c.place - 1;
        END IF;
    END LOOP;
END $$;

-- The account that was last written to at each address, newest first. People reply to what they
-- have just received, so the newest deliveries will do, and sends are spared an index by address.
CREATE FUNCTION last_accounts_at(addresses text[]) RETURNS TABLE (place bigint, account text)
LANGUAGE plpgsql :settings AS $$
BEGIN
    RETURN QUERY
    SELECT l.place - 1, l.account FROM (
        SELECT DISTINCT ON (a.place) a.place, d.account, d.id
        FROM (SELECT n.id, n.account, string_to_array(n.address, ',') AS list FROM message n
              ORDER BY n.id DESC LIMIT 50000) d,
             unnest(addresses) WITH ORDINALITY a(address, place)
        WHERE d.list && addresses AND a.address = ANY (d.list) AND d.account <> ''
        ORDER BY a.place, d.id DESC) l
    ORDER BY l.id DESC;
END $$;
