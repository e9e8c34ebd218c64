-- The addresses of a delivery: the outcome of each in a list, and their opt-outs.

CREATE FUNCTION load_recipients(ids text[])
RETURNS TABLE (place bigint, address text, status text, is_final boolean, attempts integer,
               unknowns integer, refusals integer)
LANGUAGE plpgsql :settings AS $$
BEGIN
    RETURN QUERY
    SELECT d.place - 1, r.address, r.status, r.is_final, r.attempts, r.unknowns, r.refusals
    FROM unnest(ids) WITH ORDINALITY d(id, place) JOIN recipient r ON r.delivery = ANY (ARRAY[d.id])
    ORDER BY d.place, r.place;
END $$;

-- As in settle(), a claim that has lapsed counts only if it was sent. Safe to repeat.
CREATE FUNCTION save_recipients(ids text[], fences integer[], addresses text[], places integer[],
                                statuses text[], finals boolean[], tries integer[],
                                doubts integer[], refused integer[], replies bytea[], refs bytea[])
RETURNS void LANGUAGE plpgsql :settings AS $$
BEGIN
    INSERT INTO recipient AS r (delivery, address, place, status, is_final, attempts, unknowns,
                                refusals, reply, reference)
    SELECT s.id, s.address, s.place, s.status, s.is_final, s.attempts, s.unknowns, s.refusals,
           s.reply, s.ref
    FROM unnest(ids, fences, addresses, places, statuses, finals, tries, doubts, refused, replies,
                refs)
         s(id, fence, address, place, status, is_final, attempts, unknowns, refusals, reply, ref)
    JOIN delivery d ON d.id = ANY (ARRAY[s.id])
    WHERE d.claimed AND d.fence = s.fence OR s.status = 'sent'
    ON CONFLICT (delivery, address) DO UPDATE
    SET place = excluded.place, status = excluded.status, is_final = excluded.is_final,
        attempts = excluded.attempts, unknowns = excluded.unknowns, refusals = excluded.refusals,
        reply = coalesce(excluded.reply, r.reply),
        reference = coalesce(excluded.reference, r.reference)
    WHERE r.status <> 'sent';
END $$;

-- The addresses that still wait end with their deliveries.
CREATE FUNCTION end_recipients(ids text[], as_status text) RETURNS void
LANGUAGE plpgsql :settings AS $$
BEGIN
    UPDATE recipient
    SET is_final = true, status = CASE WHEN status = 'unknown' THEN status ELSE as_status END
    WHERE delivery = ANY (ids) AND NOT is_final;
END $$;

-- The index of each pair that is muted.
CREATE FUNCTION muted_addresses(channels text[], addresses text[]) RETURNS SETOF bigint
LANGUAGE plpgsql :settings AS $$
BEGIN
    RETURN QUERY
    SELECT a.place - 1 FROM unnest(channels, addresses) WITH ORDINALITY a(channel, address, place)
    JOIN address_mute m ON m.channel = a.channel AND m.key = address_key(a.address)
    WHERE in_force(m.until);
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
