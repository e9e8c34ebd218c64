-- What history and explain read. None of it writes.

CREATE VIEW delivery_report AS
SELECT id, origin, channel, account, event, address, level, status, carrier, reply, reference,
       remote_state, remote_detail, ms(created_at) AS created_at, ms(attempted_at) AS attempted_at,
       ms(done_at) AS done_at,
       (SELECT ms(q.due_at) FROM queue q WHERE q.delivery = m.id AND q.is_next
                                           AND q.status <> 'sent' LIMIT 1) AS next_at,

       ms(remote_at) AS remote_at, attempts, unknowns, lapses, balance, threshold, segments,
       ms(done_at) + recovery_ms AS recovered_at, escalated_from
FROM message m;

-- Whether the list holds one of the addresses, which are in lower case. NULL filters nothing.
CREATE FUNCTION went_to(list text, addresses text[]) RETURNS boolean LANGUAGE sql IMMUTABLE
    AS $$ SELECT addresses IS NULL OR string_to_array(lower(list COLLATE "C"), ',') && addresses $$;

-- The statuses that a filter's word stands for.
CREATE FUNCTION statuses_of(word text) RETURNS text[] LANGUAGE sql IMMUTABLE AS $$
    SELECT CASE word WHEN 'unsent' THEN '{failed,expired}'
                     WHEN 'unreached' THEN '{failed,expired,unknown,undelivered}'
                     WHEN 'retrying' THEN '{retry,unknown}' ELSE ARRAY[word] END
$$;

CREATE FUNCTION has_status(status text, remote_state text, is_done boolean, word text)
RETURNS boolean LANGUAGE sql IMMUTABLE AS $$
    SELECT word IS NULL
           OR (status = ANY (statuses_of(word))
               OR CASE remote_state WHEN 'failed' THEN 'undelivered' WHEN 'delivered' THEN 'delivered'
                  END = ANY (statuses_of(word)))
              AND (word <> 'unreached' OR is_done) AND (word <> 'retrying' OR NOT is_done)
$$;

-- A period is its start and its end, in milliseconds. NULL filters nothing.
CREATE FUNCTION during(at bigint, period bigint[]) RETURNS boolean LANGUAGE sql IMMUTABLE
    AS $$ SELECT period IS NULL OR at >= period[1] AND at < period[2] $$;

-- `first`, or the id of an older delivery that ended in the period after a long wait.
CREATE FUNCTION first_ended(first text, ended bigint[]) RETURNS text
LANGUAGE plpgsql STABLE :settings AS $$
BEGIN
    RETURN least(first COLLATE "C", (
        SELECT min(id) FROM (
            SELECT id FROM delivery
            WHERE done_at - created_at > interval '10 min'
              AND done_at >= moment(ended[1] - 1) AND done_at < moment(ended[2]) OFFSET 0) d));
END $$;

-- The newest deliveries with ids from `first` up to `before`. `of_id` is an account's or a
-- delivery's, and NULL filters nothing. It starts from whichever index leaves the least to read.
-- Where none helps it searches one stretch, and a last row with only an id says where to go on.
CREATE FUNCTION history(of_id text, of_event text, of_status text, of_origin text, of_channel text,
                        first text, before text, of_addresses text[], ended bigint[],
                        wanted integer)
RETURNS SETOF delivery_report LANGUAGE plpgsql :settings AS $$
DECLARE
    stretch constant integer := 100000;
    few text[];
    edge delivery_report;
    of_state text := CASE of_status WHEN 'undelivered' THEN 'failed'
                                    WHEN 'delivered' THEN 'delivered' END;
BEGIN
    IF cardinality(statuses_of(of_status)) > 1 THEN
        RETURN QUERY
        SELECT h.* FROM unnest(statuses_of(of_status)) s,
             history(of_id, of_event, s, of_origin, of_channel, first, before, of_addresses, ended,
                     CASE WHEN s <> 'unknown' THEN wanted END) h
        WHERE has_status(h.status, h.remote_state, h.done_at IS NOT NULL, of_status)
        ORDER BY h.id DESC LIMIT wanted;
        RETURN;
    ELSIF of_state IS NOT NULL THEN
        of_status := NULL;
    END IF;
    first := first_ended(first, ended);
    IF of_id IS NOT NULL THEN
        few := deliveries_of(of_id, of_origin) || lower(of_id);
    ELSIF of_event IS NOT NULL THEN
        few := ARRAY(SELECT id FROM message WHERE event = of_event);
    ELSIF of_status = 'queued' THEN
        -- A long backlog is found sooner among the newest.
        few := ARRAY(SELECT delivery FROM queue LIMIT 10000);
        few := CASE WHEN cardinality(few) < 10000 THEN few END;
    END IF;

    IF few IS NOT NULL THEN
        RETURN QUERY
        SELECT * FROM (SELECT * FROM delivery_report WHERE id = ANY (few) OFFSET 0) d
        WHERE id >= first AND id < before AND fits(event, of_event) AND fits(status, of_status)
          AND fits(origin, of_origin) AND fits(channel, of_channel)
          AND fits(remote_state, of_state) AND went_to(address, of_addresses)
          AND during(done_at, ended)
        ORDER BY id DESC LIMIT wanted;
    ELSIF of_state = 'failed' THEN
        RETURN QUERY
        SELECT * FROM delivery_report
        WHERE remote_state = 'failed' AND id >= first AND id < before AND fits(origin, of_origin)
          AND fits(channel, of_channel) AND went_to(address, of_addresses)
          AND during(done_at, ended)
        ORDER BY id DESC LIMIT wanted;
    ELSIF of_status NOT IN ('sent', 'queued') THEN
        RETURN QUERY
        SELECT * FROM delivery_report
        WHERE status = of_status AND status <> 'sent' AND status <> 'queued'
          AND id >= first AND id < before AND fits(origin, of_origin) AND fits(channel, of_channel)
          AND went_to(address, of_addresses)
          AND during(done_at, ended)
        ORDER BY id DESC LIMIT wanted;
    ELSE
        IF coalesce(of_status, of_state, of_origin, of_channel, of_addresses[1],
                    ended[1]::text) IS NOT NULL THEN
            edge.id := (SELECT id FROM message WHERE id >= first AND id < before
                        ORDER BY id DESC OFFSET stretch LIMIT 1);
        END IF;
        RETURN QUERY
        SELECT * FROM delivery_report
        WHERE id >= coalesce(edge.id, first) AND id < before AND fits(status, of_status)
          AND fits(origin, of_origin) AND fits(channel, of_channel)
          AND fits(remote_state, of_state) AND went_to(address, of_addresses)
          AND during(done_at, ended)
        ORDER BY id DESC LIMIT wanted;
        RETURN QUERY SELECT edge.* WHERE edge.id IS NOT NULL;
    END IF;
END $$;

-- A customer's last delivery for each rule or route, channel and row.
CREATE FUNCTION latest(of_account text) RETURNS SETOF delivery_report LANGUAGE plpgsql :settings AS $$
BEGIN
    RETURN QUERY
    SELECT DISTINCT ON (origin, channel, account) * FROM delivery_report
    WHERE id = ANY (deliveries_of(of_account))
    ORDER BY origin, channel, account, done_at IS NULL DESC, id DESC;
END $$;

-- The addresses of those deliveries that went to lists. `place` is the index in `ids`.
CREATE FUNCTION recipient_reports(ids text[])
RETURNS TABLE (place bigint, address text, status text, reply bytea, remote_state text)
LANGUAGE plpgsql :settings AS $$
BEGIN
    RETURN QUERY
    SELECT i.place - 1, r.address COLLATE "default", r.status, r.reply,
           (SELECT d.remote_states ->> r.address FROM delivery d
            WHERE d.id = r.delivery AND d.remote_state IS NOT NULL)
    FROM unnest(ids) WITH ORDINALITY i(id, place)
    JOIN recipient r ON r.delivery = ANY (ARRAY[i.id]) ORDER BY i.place, r.place;
END $$;

-- The attempts that these deliveries' own rows no longer tell of.
CREATE FUNCTION earlier_attempts(ids text[])
RETURNS TABLE (place bigint, number integer, at bigint, address text, carrier text, status text,
               reply bytea)
LANGUAGE plpgsql :settings AS $$
BEGIN
    RETURN QUERY
    SELECT i.place - 1, a.number, ms(a.at), a.address, a.carrier, a.status, a.reply
    FROM unnest(ids) WITH ORDINALITY i(id, place)
    JOIN attempt a ON a.delivery = ANY (ARRAY[i.id])
    WHERE (SELECT a.number < d.attempts OR a.place = 0 AND a.reply IS DISTINCT FROM d.reply
           FROM delivery d WHERE d.id = a.delivery)
    ORDER BY i.place, a.number, a.place;
END $$;

-- The kept words of these deliveries, in order. Past 4 MiB a row has only its place, and
-- `is_left_out`.
CREATE FUNCTION kept_texts(ids text[])
RETURNS TABLE (place bigint, is_left_out boolean, subject bytea, text bytea, html bytea)
LANGUAGE plpgsql :settings AS $$
BEGIN
    RETURN QUERY
    SELECT k.place - 1, k.is_over, CASE WHEN NOT k.is_over THEN k.subject END,
           CASE WHEN NOT k.is_over THEN k.text END, CASE WHEN NOT k.is_over THEN k.html END
    FROM (SELECT i.place, t.*, sum(coalesce(length(t.text), 0) + coalesce(length(t.html), 0))
                 OVER (ORDER BY i.place ROWS UNBOUNDED PRECEDING EXCLUDE CURRENT ROW) > 4 << 20
                 IS TRUE AS is_over
          FROM unnest(ids) WITH ORDINALITY i(id, place)
          JOIN message_text t ON t.delivery = ANY (ARRAY[i.id])) k
    ORDER BY k.place;
END $$;

-- The mutes in force on an account and on its addresses, past and present.
CREATE FUNCTION mute_reports(of_account text, addresses text[])
RETURNS TABLE (channel text, address text, is_of_address boolean, reason text, topic text,
               since bigint, until bigint)
LANGUAGE plpgsql :settings AS $$
DECLARE
    keys bytea[] := ARRAY(SELECT address_key(a) FROM unnest(addresses) a);
BEGIN
    RETURN QUERY
    SELECT m.channel, m.address, m.is_of_address, m.reason, nullif(m.topic, ''), ms(m.since),
           ms(m.until) FROM (
        SELECT * FROM mute o WHERE o.account = of_account
        UNION
        SELECT * FROM mute o WHERE o.key = ANY (keys)) m
    WHERE in_force(m.until) ORDER BY m.channel, m.since;
END $$;

-- The last things that operators did to an account or to its addresses.
CREATE FUNCTION action_reports(of_account text, addresses text[])
RETURNS TABLE (at bigint, who text, command text, target text, topic text, until bigint)
LANGUAGE plpgsql :settings AS $$
DECLARE
    names text[] := ARRAY(SELECT address_key(a)::text FROM unnest(addresses) a) || of_account;
BEGIN
    RETURN QUERY SELECT ms(a.at), a.who, a.command, a.target, a.topic, ms(a.until)
                 FROM action a WHERE a.account = ANY (names) ORDER BY a.at DESC LIMIT 100;
END $$;

CREATE FUNCTION knows_account(of_account text) RETURNS boolean LANGUAGE plpgsql :settings AS $$
DECLARE
    accounts text[] := accounts_of(of_account);
BEGIN
    RETURN cardinality(deliveries_of(of_account)) > 0
        OR EXISTS (SELECT FROM episode
                   WHERE account = ANY (accounts) AND owner_of(origin, account) = of_account)
        OR EXISTS (SELECT FROM mute WHERE account = of_account)
        OR EXISTS (SELECT FROM cooldown WHERE origin = ANY (ARRAY(SELECT name FROM origin))
                                          AND account = of_account
                                          AND owner_of(origin, account) = of_account)
        OR EXISTS (SELECT FROM action WHERE account = of_account);
END $$;
