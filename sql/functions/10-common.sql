-- What the other files build on.
--
-- The functions plan once, and go by index, since a queue's size swings faster than its statistics.
-- A plan made for an empty table must still suit a large one, so they leave the planner no index
-- that it could read from end to end. Three spellings serve only that:
--   key = ANY (ARRAY[value])   a join that looks up each value
--   OFFSET 0                   a subquery that runs once for each outer row
--   (condition) IS TRUE        a filter that chooses no index
-- `= ANY` on an index's second column may become a filter, so such lists are gone through in a loop.

-- Under customer_column an id belongs to its rule, and the row's last episode says whose it is.
CREATE FUNCTION recorded_owner(of_origin text, of_account text) RETURNS text
LANGUAGE plpgsql STABLE :settings AS $$
BEGIN
    RETURN (SELECT coalesce(customer, account) FROM episode
            WHERE account = of_account AND origin = of_origin ORDER BY due_at DESC LIMIT 1);
END $$;

CREATE FUNCTION owner_of(of_origin text, of_account text) RETURNS text LANGUAGE sql STABLE
    AS $$ SELECT coalesce(recorded_owner(of_origin, of_account), of_account) $$;

-- The ids that a customer may have. An index finds them, and owner_of() then decides.
CREATE FUNCTION accounts_of(of_customer text) RETURNS text[] LANGUAGE plpgsql STABLE :settings AS $$
BEGIN
    RETURN ARRAY(SELECT DISTINCT account FROM episode WHERE customer = of_customer) || of_customer;
END $$;

-- A customer's; with an origin, the id is that one's own.
CREATE FUNCTION deliveries_of(of_account text, of_origin text DEFAULT NULL) RETURNS text[]
LANGUAGE plpgsql STABLE :settings AS $$
DECLARE
    accounts text[] := accounts_of(of_account);
BEGIN
    RETURN ARRAY(SELECT id FROM message WHERE account = ANY (accounts) AND of_account <> ''
                   AND CASE WHEN of_origin IS NULL THEN owner_of(origin, account) ELSE account END
                       = of_account);
END $$;

-- The daemon speaks in milliseconds.
CREATE FUNCTION ms(at timestamptz) RETURNS bigint LANGUAGE sql STABLE
    AS $$ SELECT floor(date_part('epoch', at) * 1000)::bigint $$;

CREATE FUNCTION span(ms double precision) RETURNS interval LANGUAGE sql IMMUTABLE
    AS $$ SELECT ms * interval '1 ms' $$;

-- The inverse of ms(). The half keeps a round trip from losing a millisecond.
CREATE FUNCTION moment(ms bigint) RETURNS timestamptz LANGUAGE sql STABLE
    AS $$ SELECT to_timestamp(0) + span(ms + 0.5) $$;

-- For a mute's `until`.
CREATE FUNCTION in_force(until timestamptz) RETURNS boolean LANGUAGE sql STABLE
    AS $$ SELECT until IS NULL OR until > now() $$;

CREATE FUNCTION fits(value text, filter text) RETURNS boolean LANGUAGE sql IMMUTABLE
    AS $$ SELECT filter IS NULL OR value = filter $$;

CREATE FUNCTION address_key(address text) RETURNS bytea LANGUAGE sql STABLE
AS $$ SELECT sha256(convert_to(lower(address COLLATE "C"), 'UTF8')) $$;

-- How `mute` knows an address or, without one, an account.
CREATE FUNCTION mute_key(address text, account text) RETURNS bytea LANGUAGE sql STABLE
AS $$ SELECT coalesce(address_key(address), '\x00' || convert_to(account, 'UTF8')) $$;

-- Whether a mute stops a topic on the first of `channels`. The rest are those with which that one,
-- or a fallback of it, shares a number or a provider account. A NULL topic stands for any.
CREATE FUNCTION covers(m mute, channels text[], of_topic text) RETURNS boolean LANGUAGE sql STABLE
AS $$
    SELECT (in_force(m.until) AND (m.topic = '' OR fits(m.topic, of_topic))
            AND (m.channel = channels[1]
                 OR m.is_of_address AND (m.source = 'link' AND m.topic <> ''
                                         OR m.source = 'provider' AND m.channel = ANY (channels))))
           IS TRUE
$$;

-- Whether the provider refused a delivery, or took it and then reported it as undelivered.
CREATE FUNCTION is_lost(status text, remote_state text) RETURNS boolean LANGUAGE sql IMMUTABLE
AS $$ SELECT status = 'failed' OR remote_state IS NOT DISTINCT FROM 'failed' $$;
