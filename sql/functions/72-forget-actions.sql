-- Erases what the ledger knows of an account, but for its opt-outs and its running cooldowns.

-- The addresses that its deliveries went to, on any channel but these, and those muted as its own.
CREATE FUNCTION past_addresses(of_account text, channels text[]) RETURNS SETOF text
LANGUAGE plpgsql :settings AS $$
DECLARE
    ids text[] := deliveries_of(of_account);
BEGIN
    RETURN QUERY
    SELECT unnest(string_to_array(address, ',')) FROM message
    WHERE id = ANY (ids) AND channel <> ALL (channels)
    UNION
    SELECT address COLLATE "default" FROM recipient WHERE delivery = ANY (ids)
      AND (SELECT channel <> ALL (channels) FROM delivery d WHERE d.id = recipient.delivery)
    UNION SELECT address FROM mute WHERE account = of_account AND address IS NOT NULL;
END $$;

CREATE FUNCTION mentions(body bytea, words text[]) RETURNS boolean LANGUAGE sql STABLE AS $$
    SELECT EXISTS (SELECT FROM unnest(words) w
                   WHERE strpos(lower(encode(body, 'escape') COLLATE "C"),
                                lower(encode(convert_to(w, 'UTF8'), 'escape') COLLATE "C")) > 0)
$$;

-- Looks at the next few MiB of events past the key `after`. Returns those that hold one of the
-- words, and the last one in any case.
CREATE FUNCTION events_mentioning(words text[], after text)
RETURNS TABLE (key text, body bytea) LANGUAGE plpgsql :settings AS $$
BEGIN
    RETURN QUERY
    WITH batch AS MATERIALIZED (
        SELECT b.key, b.body FROM (
            SELECT n.key, n.body, sum(length(n.body)) OVER (ROWS UNBOUNDED PRECEDING) AS bytes
            FROM (SELECT e.key, e.body FROM event e WHERE e.key > after
                  ORDER BY e.key LIMIT 5000) n) b
        WHERE b.bytes <= 4 << 20
    )
    SELECT b.key, b.body FROM batch b
    WHERE mentions(b.body, words) OR b.key = (SELECT max(l.key) FROM batch l) ORDER BY b.key;
END $$;

-- Returns how many deliveries it erased; NULL, and nothing changes, while a daemon works on one.
-- An event keeps its key, so that it is still known if it comes again. Where `bodies` has one for
-- it, as for a digest without the account, its deliveries that wait go on with that.
CREATE FUNCTION forget_account(of_account text, addresses text[], event_keys text[], bodies bytea[],
                               who text)
RETURNS bigint LANGUAGE plpgsql :settings AS $$
DECLARE
    ids text[] := deliveries_of(of_account);
    keys bytea[] := ARRAY(SELECT address_key(a) FROM unnest(addresses) a);
    accounts text[] := accounts_of(of_account);
    origins text[] := ARRAY(SELECT name FROM origin);
    edited text[] := ARRAY(SELECT key FROM unnest(event_keys, bodies) e(key, body)
                           WHERE body IS NOT NULL);
    kept text[] := ARRAY(SELECT delivery FROM queue WHERE event = ANY (edited));
    erased bigint;
BEGIN
    event_keys := event_keys || ARRAY(SELECT event FROM message
                                      WHERE id = ANY (ids) AND (event IS NOT NULL) IS TRUE);
    ids := ids || ARRAY(SELECT id FROM message WHERE event = ANY (event_keys));
    PERFORM FROM queue WHERE delivery = ANY (ids) ORDER BY delivery FOR UPDATE;
    IF EXISTS (SELECT FROM queue q WHERE delivery = ANY (ids) AND is_leased(q)) THEN
        RETURN NULL;
    END IF;

    DELETE FROM message_text WHERE delivery = ANY (kept);
    ids := ARRAY(SELECT unnest(ids) EXCEPT SELECT unnest(kept));
    PERFORM end_waiting(id, 'cancelled', '') FROM unnest(ids) id;
    DELETE FROM delivery WHERE id = ANY (ids);
    GET DIAGNOSTICS erased = ROW_COUNT;
    UPDATE event e SET body = coalesce(n.body, '{}'), routed = true
    FROM unnest(event_keys, bodies) n(key, body) WHERE e.key = ANY (ARRAY[n.key]);

    -- What is left keeps the account from hearing again what it may have been told.
    UPDATE cooldown c
    SET told = ARRAY(SELECT jsonb_populate_record(t, '{"balance": null, "threshold": null}')
                     FROM unnest(c.told) t),
        missed_address = NULL, misses = least(misses, (miss = 'unanswered')::integer)
    WHERE origin = ANY (origins) AND account = ANY (accounts)
      AND owner_of(origin, account) = of_account;
    DELETE FROM cooldown
    WHERE origin = ANY (origins) AND account = ANY (accounts)
      AND owner_of(origin, account) = of_account
      AND pending IS NULL
      AND (greatest((told[1]).at, voided_at, CASE WHEN misses > 0 THEN missed_at END)
           > cooling_since(origin)) IS NOT TRUE;

    UPDATE mute SET address = NULL WHERE account = of_account;
    UPDATE mute SET address = NULL WHERE key = ANY (keys);
    UPDATE channel SET down_reason = 'its reply was erased' WHERE mentions(down_reason, addresses);
    DELETE FROM reply WHERE id = ANY (ARRAY(SELECT unnest(reply_ids(of_account, addresses))));
    DELETE FROM early_report WHERE mentions(body, addresses || ids);
    UPDATE cooldown SET is_watched = true
    WHERE origin = ANY (origins) AND account = ANY (accounts)
      AND owner_of(origin, account) = of_account;
    DELETE FROM pending_escalation
    WHERE account = ANY (accounts) AND owner_of(origin, account) = of_account;
    -- Last of these, since owner_of() reads it.
    DELETE FROM episode WHERE account = ANY (accounts) AND owner_of(origin, account) = of_account;
    DELETE FROM request WHERE mentions(answer, addresses || ids);
    DELETE FROM action WHERE account = of_account;
    INSERT INTO action (who, command, account) VALUES (who, 'forget', of_account);
    RETURN erased;
END $$;
