-- What customers ask for themselves: STOP and START, complaints, the unsubscribe link.

-- One byte a row.
CREATE FUNCTION read_link_key() RETURNS SETOF integer LANGUAGE plpgsql :settings AS $$
BEGIN
    RETURN QUERY SELECT get_byte(key, i) FROM link_key, generate_series(0, length(key) - 1) i
                 WHERE is_only ORDER BY i;
END $$;

CREATE TYPE mute_lookup AS (index integer, channels text[], topic text, address text, account text);

-- The source of each mute that covers the address or, without one, the account.
CREATE FUNCTION find_mutes(lookups jsonb) RETURNS TABLE (index integer, source text)
LANGUAGE plpgsql :settings AS $$
BEGIN
    RETURN QUERY
    SELECT l.index, m.source FROM jsonb_populate_recordset(NULL::mute_lookup, lookups) l
    JOIN mute m ON m.key = ANY (ARRAY[mute_key(l.address, l.account)])
    WHERE covers(m, l.channels, l.topic);
END $$;

-- See struct opt_out_request.
CREATE TYPE new_request AS (index integer, channel text, topic text, source text, address text,
                            account text, mutes boolean, lifts_topics boolean, reason text,
                            tag bytea, made_at bigint, event bytea);

-- Both return whether they changed anything.
CREATE FUNCTION opt_out(r new_request) RETURNS boolean LANGUAGE plpgsql :settings AS $$
BEGIN
    INSERT INTO mute (key, channel, topic, source, is_of_address, address, account, reason)
    VALUES (mute_key(r.address, r.account), r.channel, coalesce(r.topic, ''), r.source,
            r.address IS NOT NULL, r.address, r.account, r.reason)
    ON CONFLICT DO NOTHING;
    RETURN FOUND;
END $$;

-- The page undoes only what a link did, and no customer lifts an operator's mute.
CREATE FUNCTION opt_in(r new_request) RETURNS boolean LANGUAGE plpgsql :settings AS $$
BEGIN
    -- Also with an address: 0.1.0 muted the whole account when a provider said "unsubscribed".
    DELETE FROM mute m
    WHERE m.key IN (address_key(r.address), mute_key(NULL, r.account))
      AND CASE WHEN r.source = 'link' THEN m.source = 'link' AND covers(m, ARRAY[r.channel], r.topic)
               ELSE m.source <> 'operator' AND m.channel = r.channel
                    AND (m.topic = '' OR r.lifts_topics) END;
    RETURN FOUND;
END $$;

-- Returns the index of each request that changed something. Safe to repeat.
CREATE FUNCTION record_opt_out_requests(requests jsonb) RETURNS SETOF integer
LANGUAGE plpgsql :settings AS $$
DECLARE
    r new_request;
    made timestamptz;
BEGIN
    DELETE FROM opt_out_request WHERE ctid = ANY (ARRAY(
        SELECT ctid FROM opt_out_request WHERE received_at < now() - interval '30 d'
        LIMIT 100 + jsonb_array_length(requests) FOR UPDATE SKIP LOCKED));
    FOR r IN SELECT * FROM jsonb_populate_recordset(NULL::new_request, requests)
             ORDER BY channel, address_key(coalesce(address, account)), index
    LOOP
        made := CASE WHEN r.made_at IS NOT NULL THEN least(moment(r.made_at), now()) END;
        -- The row that this writes makes a second daemon with the same request wait.
        INSERT INTO opt_out_request AS old (channel, key, tag, made_at)
        VALUES (r.channel, address_key(coalesce(r.address, r.account)), coalesce(r.tag, ''), made)
        ON CONFLICT (channel, key, tag)
        DO UPDATE SET made_at = coalesce(made, old.made_at), received_at = now()
        WHERE r.tag IS NULL AND coalesce(made >= old.made_at, true);
        CONTINUE WHEN NOT FOUND;

        IF (CASE WHEN r.mutes THEN opt_out(r) ELSE opt_in(r) END) THEN
            PERFORM raise_event(r.event);
            RETURN NEXT r.index;
        END IF;
    END LOOP;
END $$;

-- The account that was last written to at each address, newest first. People reply to what they
-- have just received, so the newest deliveries will do, and sends are spared an index by address.
CREATE FUNCTION last_accounts_at(addresses text[]) RETURNS TABLE (place bigint, account text)
LANGUAGE plpgsql :settings AS $$
BEGIN
    RETURN QUERY
    SELECT l.place - 1, nullif(owner_of(l.origin, l.account), '') FROM (
        SELECT DISTINCT ON (a.place) a.place, d.origin, d.account, d.id
        FROM (SELECT n.id, n.origin, n.account, string_to_array(n.address, ',') AS list
              FROM message n
              ORDER BY n.id DESC LIMIT 50000) d,
             unnest(addresses) WITH ORDINALITY a(address, place)
        WHERE d.list && addresses AND a.address = ANY (d.list) AND d.account <> ''
        ORDER BY a.place, d.id DESC) l
    ORDER BY l.id DESC;
END $$;
