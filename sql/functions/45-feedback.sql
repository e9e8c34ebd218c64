-- What became of a message after the provider took it. The daemon reads a delivery, works out its
-- next state, and writes that only if the row is still the one that it read.

-- The deliveries that each report may mean, newest first: by our id, or else by the provider's.
-- `recipients` has a line for each address of a list: status, address and reference, with tabs.
CREATE FUNCTION find_reported(ids text[], refs bytea[])
RETURNS TABLE (place bigint, id text, version text, origin text, channel text, carrier text,
               account text, customer text, address text, level text, balance text,
               threshold text, status text,
               is_leased boolean, is_in_doubt boolean, is_waiting boolean, attempted_at bigint,
               reference bytea, remote_state text, remote_states text, recipients bytea,
               hops integer)
LANGUAGE plpgsql :settings AS $$
BEGIN
    PERFORM record_deliveries(ids);
    RETURN QUERY
    SELECT r.place - 1, d.id, d.xmin::text, d.origin, d.channel, d.carrier, d.account,
           owner_of(d.origin, d.account), d.address,
           d.level, d.balance, d.threshold, d.status, q.leased_until > now(),
           q.fence IS NOT NULL OR d.unknowns > 0 OR greatest(d.lapses, q.lapses) > 0,
           q.status <> 'sent', ms(d.attempted_at), d.reference,
           d.remote_state, CASE WHEN d.remote_state IS NOT NULL THEN d.remote_states::text END,
           CASE WHEN d.address LIKE '%,%' THEN (
               SELECT string_agg(convert_to(p.status || E'\t' || p.address || E'\t', 'UTF8')
                                 || coalesce(p.reference, ''), '\x0a')
               FROM recipient p WHERE p.delivery = d.id) END,
           CASE WHEN d.event LIKE 'own:%' THEN (
               SELECT substring(encode(substr(e.body, 1, 200), 'escape'), '"hops":(\d+)')::integer
               FROM event e WHERE e.key = d.event) END
    FROM unnest(ids, refs) WITH ORDINALITY r(id, ref, place)
    JOIN delivery d ON d.id = ANY (CASE
        WHEN EXISTS (SELECT FROM delivery n WHERE n.id = r.id OFFSET 0) THEN ARRAY[r.id]
        ELSE ARRAY(SELECT n.id FROM delivery n WHERE n.reference = r.ref LIMIT 5)
          || ARRAY(SELECT p.delivery FROM recipient p WHERE p.reference = r.ref LIMIT 5) END)
    LEFT JOIN queue q ON q.delivery = ANY (ARRAY[d.id]) AND q.is_next
    ORDER BY r.place, d.id DESC;
END $$;

-- A final report proves that the message left, so it is not sent to that address again. A claim
-- stays, so that its daemon can still record the attempt.
CREATE FUNCTION settle_as_sent(of_id text) RETURNS void LANGUAGE plpgsql :settings AS $$
DECLARE
    states jsonb := (SELECT remote_states FROM delivery WHERE id = of_id);
BEGIN
    UPDATE recipient SET status = 'sent'
    WHERE delivery = of_id AND states ->> address IN ('delivered', 'failed');
    UPDATE queue SET status = 'sent'
    WHERE delivery = of_id AND (place = 0 OR states ->> address IN ('delivered', 'failed'));
    DELETE FROM queue WHERE delivery = of_id AND status = 'sent' AND fence IS NULL;
    PERFORM pass_turn(of_id);

    UPDATE delivery
    SET status = 'sent',
        done_at = CASE WHEN EXISTS (SELECT FROM queue WHERE delivery = of_id AND fence IS NOT NULL)
                       THEN now() ELSE coalesce(attempted_at, now()) END
    WHERE id = of_id AND status <> 'sent';
    IF FOUND THEN
        PERFORM note_told(ARRAY[of_id]);
    END IF;
END $$;

CREATE TYPE arrival AS (index integer, id text COLLATE "C", version text, state text, states text,
                        detail bytea, is_dead boolean, proves_sent boolean, event bytea);

-- Returns the index of each one written. The others have changed since find_reported().
CREATE FUNCTION note_arrivals(arrivals jsonb) RETURNS SETOF integer
LANGUAGE plpgsql :settings AS $$
DECLARE
    news arrival[] := ARRAY(SELECT jsonb_populate_recordset(NULL::arrival, arrivals));
    ids text[] := ARRAY(SELECT id FROM unnest(news));
    waiting text[] := ARRAY(SELECT delivery FROM queue WHERE delivery = ANY (ids)
                            ORDER BY delivery FOR UPDATE);
    was_lost text[] := ARRAY(
        SELECT id FROM (SELECT * FROM delivery WHERE id = ANY (ids) ORDER BY id FOR NO KEY UPDATE) d
        WHERE (remote_state = 'failed') IS TRUE);
    written integer[];
    proven text[];
    lost text[];
    found_again text[];
BEGIN
    WITH noted AS (
        UPDATE delivery d
        SET remote_state = n.state, remote_states = n.states::jsonb, remote_at = now(),
            remote_detail = coalesce(n.detail, d.remote_detail),
            is_dead = least(d.is_dead, n.is_dead)
        FROM unnest(news) n WHERE d.id = ANY (ARRAY[n.id]) AND d.xmin::text = n.version
        RETURNING d.id, n.index, n.state, n.event,
                  n.proves_sent AND (d.status <> 'sent' OR d.id = ANY (waiting)) AS is_proven
    ), raised AS (
        INSERT INTO event (key, body, routed)
        SELECT 'own:' || gen_random_uuid(), event, false FROM noted WHERE event IS NOT NULL
    )
    SELECT array_agg(index), array_agg(id) FILTER (WHERE is_proven),
           array_agg(id) FILTER (WHERE state = 'failed' AND id <> ALL (was_lost)),
           array_agg(id) FILTER (WHERE state <> 'failed' AND id = ANY (was_lost))
    INTO written, proven, lost, found_again FROM noted;

    PERFORM settle_as_sent(id) FROM unnest(proven) id;
    PERFORM note_told(ARRAY[id]) FROM unnest(found_again) id;
    IF lost IS NOT NULL THEN
        PERFORM note_untold(lost);
        PERFORM note_pending_escalations(lost);
    END IF;
    PERFORM review_list(id) FROM unnest(news) WHERE states IS NOT NULL AND index = ANY (written);
    RETURN QUERY SELECT unnest(written);
END $$;

-- Most reports that match no delivery are about another application's messages, on an account
-- that it shares, so there is a cap on those. Returns how many found no room.
CREATE FUNCTION keep_early_reports(of_channel text, ours bytea[], unmatched bytea[]) RETURNS integer
LANGUAGE plpgsql :settings AS $$
DECLARE
    wanted integer := cardinality(unmatched);
    room integer := 10000 - (SELECT count(*) FROM early_report WHERE id > 0 AND NOT is_ours);
    freed integer;
BEGIN
    -- Nearly every send is settled within a minute.
    DELETE FROM early_report WHERE id = ANY (ARRAY(
        SELECT id FROM early_report
        WHERE id > 0 AND NOT is_ours AND received_at < now() - interval '1 min'
        ORDER BY id LIMIT greatest(wanted - room, 0) FOR UPDATE SKIP LOCKED));
    GET DIAGNOSTICS freed = ROW_COUNT;
    room := greatest(room + freed, 0);

    INSERT INTO early_report (channel, body, is_ours)
    SELECT of_channel, unnest(ours), true UNION ALL SELECT of_channel, unnest(unmatched[:room]), false;
    RETURN greatest(wanted - room, 0);
END $$;

-- A report is tried whenever it has grown a quarter older, so a try needs no write.
CREATE FUNCTION tries_by(age_ms bigint) RETURNS integer LANGUAGE sql IMMUTABLE
AS $$ SELECT floor(ln(greatest(abs(age_ms), 400)::float8) / ln(1.25::float8))::integer $$;

-- Drops those that are `done`, and hands out a batch of those past the id `after` that have become
-- due between the times `since` and `until`.
CREATE FUNCTION take_early_reports(done bigint[], after bigint, since bigint, until bigint,
                                   wanted integer)
RETURNS TABLE (id bigint, channel text, body bytea, is_last_try boolean)
LANGUAGE plpgsql :settings AS $$
DECLARE
    horizon timestamptz := now() - interval '15 min';
BEGIN
    DELETE FROM early_report e WHERE e.id = ANY (ARRAY(
        SELECT n.id FROM early_report n WHERE n.id = ANY (done) FOR UPDATE SKIP LOCKED));
    RETURN QUERY
    SELECT e.id, e.channel, e.body, e.received_at < horizon FROM early_report e
    WHERE e.id > after
      AND (e.received_at < horizon
           OR tries_by(until - ms(e.received_at)) <> tries_by(since - ms(e.received_at)))
    ORDER BY e.id LIMIT wanted;
END $$;

-- The deliveries that `confirm_after` should ask about now. Each comes again when it is twice as
-- old, until it has a final state or is three days old. NULL stands for one that needs no more.
CREATE FUNCTION take_unconfirmed(of_carrier text, after_ms bigint, wanted integer)
RETURNS SETOF text LANGUAGE plpgsql :settings AS $$
BEGIN
    RETURN QUERY
    UPDATE delivery d SET confirm_at = CASE
        WHEN coalesce(d.remote_state, '') NOT IN ('delivered', 'failed')
         AND d.attempted_at > now() - interval '3 d'
        THEN now() + greatest(now() - d.attempted_at, span(after_ms)) END
    WHERE d.id = ANY (ARRAY(SELECT n.id FROM delivery n
                            WHERE n.carrier = of_carrier AND n.confirm_at <= now()
                            ORDER BY n.confirm_at LIMIT wanted FOR NO KEY UPDATE SKIP LOCKED))
    RETURNING CASE WHEN coalesce(d.remote_state, '') NOT IN ('delivered', 'failed') THEN d.id END;
END $$;

-- Notes that a mailbox has been read up to `uid`, and returns how far any daemon has read it. A
-- server that renumbers its mail changes `validity`.
CREATE FUNCTION advance_mailbox(of_name bytea, validity bigint, uid bigint) RETURNS bigint
LANGUAGE plpgsql :settings AS $$
BEGIN
    INSERT INTO mailbox AS m (name, uid_validity, last_uid) VALUES (of_name, validity, uid)
    ON CONFLICT (name) DO UPDATE SET uid_validity = validity,
        last_uid = CASE WHEN m.uid_validity = validity THEN greatest(m.last_uid, uid) ELSE uid END
    RETURNING last_uid INTO uid;
    RETURN uid;
END $$;
