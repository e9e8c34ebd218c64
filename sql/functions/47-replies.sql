-- What customers wrote back, other than STOP and START.

CREATE TYPE new_reply AS (index integer, channel text, address text, account text, text bytea,
                          tag bytea, made_at bigint, event bytea);

-- Returns the index of each one that is no repeat.
CREATE FUNCTION keep_replies(replies jsonb) RETURNS SETOF integer LANGUAGE plpgsql :settings AS $$
DECLARE
    r new_reply;
BEGIN
    FOR r IN SELECT * FROM jsonb_populate_recordset(NULL::new_reply, replies)
             ORDER BY address, tag, index LOOP
        INSERT INTO reply (channel, address, account, text, tag, at)
        VALUES (r.channel, r.address, r.account, r.text, sha256(address_key(r.address) || r.tag),
                least(moment(r.made_at), now()))
        ON CONFLICT (tag) DO NOTHING;
        CONTINUE WHEN NOT FOUND;
        PERFORM raise_event(r.event);
        RETURN NEXT r.index;
    END LOOP;
END $$;

-- The account's own, and any other from its addresses.
CREATE FUNCTION reply_ids(of_account text, addresses text[]) RETURNS bigint[]
LANGUAGE plpgsql STABLE :settings AS $$
BEGIN
    RETURN ARRAY(SELECT id FROM reply WHERE account = of_account
                 UNION SELECT id FROM reply WHERE address = ANY (addresses));
END $$;

CREATE FUNCTION replies_of(of_account text, addresses text[])
RETURNS TABLE (at bigint, channel text, address text, text bytea)
LANGUAGE plpgsql STABLE :settings AS $$
DECLARE
    ids bigint[] := reply_ids(of_account, addresses);
BEGIN
    RETURN QUERY SELECT ms(r.at), r.channel, r.address, r.text FROM reply r WHERE r.id = ANY (ids)
                 ORDER BY ms(r.at) DESC, r.id DESC LIMIT 100;
END $$;

CREATE FUNCTION sweep_replies(horizon timestamptz, OUT removed bigint)
LANGUAGE plpgsql :settings AS $$
BEGIN
    DELETE FROM reply WHERE id = ANY (ARRAY(SELECT id FROM reply WHERE at < horizon LIMIT 1000));
    GET DIAGNOSTICS removed = ROW_COUNT;
END $$;
