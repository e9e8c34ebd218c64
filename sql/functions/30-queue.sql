-- A delivery's way to a worker: claim, permit, start.

-- Gives their rows in `delivery` to those that are only in the queue so far.
CREATE FUNCTION record_deliveries(ids text[]) RETURNS void LANGUAGE plpgsql :settings AS $$
BEGIN
    WITH marked AS (
        UPDATE queue SET is_recorded = true WHERE delivery = ANY (ids) AND NOT is_recorded
        RETURNING *
    )
    INSERT INTO delivery (id, origin, channel, account, event, address, level, overrides_level,
                          escalated_from, has_cooldown, created_at, lapses)
    SELECT delivery, origin, channel, account, event, address, level, overrides_level,
           escalated_from, has_cooldown, created_at, lapses
    FROM marked;
END $$;

CREATE FUNCTION is_leased(q queue) RETURNS boolean LANGUAGE sql STABLE
AS $$ SELECT (q.leased_until > now()) IS TRUE $$;

-- A fallback borrows only what was never in doubt, since a resend must go the same way.
CREATE FUNCTION may_claim(q queue, by_carrier text, at timestamptz) RETURNS boolean
LANGUAGE sql STABLE AS $$
    SELECT q.is_next AND (q.leased_until > at) IS NOT TRUE
           AND (q.carrier = by_carrier OR q.unknowns = 0 AND NOT q.started)
$$;

-- What a daemon must know of a list's other addresses. `ended` has the statuses of those that wait
-- no longer.
CREATE TYPE list_state AS (addresses text, is_sent boolean, is_superseded boolean, waiting bigint,
                           untried text, ended text, reached text, reply bytea);

CREATE FUNCTION rest_of_list(q queue, OUT rest list_state) LANGUAGE plpgsql STABLE :settings AS $$
BEGIN
    SELECT string_agg(r.address, ','), count(w.place) - 1,
           string_agg(w.address, ',') FILTER (WHERE w.tier = 0 AND w.place <> q.place),
           string_agg(r.address, ',' ORDER BY r.place) FILTER (WHERE r.status = 'sent'),
           string_agg(DISTINCT r.status, ',') FILTER (WHERE w.place IS NULL)
    INTO rest.addresses, rest.waiting, rest.untried, rest.reached, rest.ended
    FROM recipient r LEFT JOIN queue w ON w.delivery = q.delivery AND w.address = r.address
    WHERE r.delivery = q.delivery;
    SELECT status = 'sent', reply INTO rest.is_sent, rest.reply FROM delivery WHERE id = q.delivery;
    rest.is_superseded := (
        SELECT coalesce(pending, latest) <> q.delivery FROM cooldown
        WHERE origin = q.origin AND account = q.account AND channel = q.channel AND q.has_cooldown);
END $$;

-- Leases due deliveries of one origin, from each pair of `queues` and `tiers` in turn; or else the
-- one `only_id`. First tries that came due before `since_ms` are passed over. A probe is the
-- newest first try, so that a run of hopeless ones hides no healthy one.
CREATE FUNCTION claim(by_carrier text, of_origin text, queues text[], tiers integer[],
                      since_ms bigint, wanted integer, first_tries integer, retries integer,
                      bytes bigint, is_probe boolean, lease_ms bigint, only_id text)
RETURNS TABLE (id text, place smallint, fence bigint, origin text, channel text, account text,
               address text, overrides_level text, escalated_from text, created_at bigint,
               due_at bigint, tier smallint, attempts integer, unknowns smallint,
               refusals smallint, has_missed boolean, lapses smallint, retrying_ms bigint,
               failed_at bigint, started boolean, is_reported boolean,
               has_mutes boolean, accepted_at bigint, body bytea, is_own boolean,
               list text, is_sent boolean, is_superseded boolean, others_waiting bigint,
               others_untried text, others_ended text, reached text, first_reply bytea)
LANGUAGE plpgsql :settings AS $$
DECLARE
    any_mutes boolean := EXISTS (SELECT FROM mute);
    last_accepted bigint := (SELECT ms(c.accepted_at) FROM channel c WHERE c.name = by_carrier);
    lease_ends timestamptz := clock_timestamp() + span(lease_ms);
    -- No lease lapses by a step of the clock that follow_clock() has yet to see.
    trusted timestamptz := (SELECT least(now(), u.at + interval '6 s') FROM last_use u);
    locked tid[] := '{}';
    more tid[];
    weight bigint;
    room integer;
BEGIN
    IF only_id IS NOT NULL THEN
        locked := ARRAY(SELECT q.ctid FROM queue q
                        WHERE q.delivery = only_id AND q.is_next AND q.fence IS NULL FOR UPDATE);
    END IF;
    FOR i IN 1 .. cardinality(queues) LOOP
        room := least(wanted - cardinality(locked),
                      CASE WHEN tiers[i] = 0 THEN first_tries ELSE retries END);
        CONTINUE WHEN room <= 0 OR bytes <= 0;
        IF is_probe AND tiers[i] = 0 THEN
            more := ARRAY(
                SELECT q.ctid FROM queue q
                WHERE q.carrier = queues[i] AND q.origin = of_origin AND q.tier = 0
                  AND q.due_at <= now() AND may_claim(q, by_carrier, trusted)
                ORDER BY q.due_at DESC, q.delivery DESC LIMIT room FOR UPDATE SKIP LOCKED);
        ELSE
            SELECT coalesce(array_agg(w.ctid), '{}'), coalesce(sum(w.weight), 0) INTO more, weight
            FROM (
                SELECT due.*, sum(due.weight) OVER (ROWS UNBOUNDED PRECEDING) AS total FROM (
                    SELECT q.ctid, q.weight FROM queue q
                    WHERE q.carrier = queues[i] AND q.origin = of_origin AND q.tier = tiers[i]
                      AND q.due_at BETWEEN moment(CASE WHEN tiers[i] = 0 THEN since_ms ELSE 0 END - 1)
                                       AND now()
                      AND may_claim(q, by_carrier, trusted)
                    ORDER BY q.due_at, q.delivery LIMIT room FOR UPDATE SKIP LOCKED) due) w
            WHERE w.total - w.weight < bytes;
            bytes := bytes - weight;
        END IF;
        locked := locked || more;
        IF tiers[i] = 0 THEN
            first_tries := first_tries - cardinality(more);
        ELSE
            retries := retries - cardinality(more);
        END IF;
    END LOOP;

    RETURN QUERY
    WITH claimed AS (
        UPDATE queue q
        SET fence = txid_current(), leased_until = lease_ends,
            lapses = least(q.lapses + (q.fence IS NOT NULL)::integer, 32000)
        WHERE q.ctid = ANY (locked)
        RETURNING q.*, CASE WHEN q.place > 0 THEN rest_of_list(q) END AS rest
    )
    SELECT q.delivery, q.place, q.fence, q.origin, q.channel, q.account, q.address,
           q.overrides_level, q.escalated_from, ms(q.created_at), ms(q.due_at), q.tier, q.attempts,
           q.unknowns, q.refusals, q.has_missed, q.lapses, q.retrying_ms, ms(q.failed_at),
           q.started, q.status = 'sent',
           any_mutes, last_accepted,
           CASE WHEN q.event IS NOT NULL THEN (SELECT e.body FROM event e WHERE e.key = q.event) END,
           q.event LIKE 'own:%', (q.rest).addresses, (q.rest).is_sent, (q.rest).is_superseded,
           (q.rest).waiting, (q.rest).untried, (q.rest).ended, (q.rest).reached, (q.rest).reply
    FROM claimed q;
END $$;

-- For each tier that has work: how long until claim() finds it. beat() tells of lapsed claims.
CREATE FUNCTION next_due(by_carrier text, of_origin text, queues text[], tiers integer[])
RETURNS TABLE (tier integer, wait_ms bigint) LANGUAGE plpgsql :settings AS $$
BEGIN
    RETURN QUERY
    SELECT q.tier, ms(min(first.due_at)) + 1 - ms(clock_timestamp())
    FROM unnest(queues, tiers) q(name, tier), LATERAL (
        SELECT w.due_at FROM queue w
        WHERE w.carrier = q.name AND w.origin = of_origin AND w.tier = q.tier
          AND may_claim(w, by_carrier, now())
        ORDER BY 1 LIMIT 1) first
    GROUP BY q.tier;
END $$;

-- Hands out send slots `gap_ms` apart, no further ahead than `horizon_ms`, within the day's
-- limit. Zero switches either off.
CREATE FUNCTION permit(of_channel text, wanted integer, gap_ms double precision, horizon_ms bigint,
                       today integer, daily_limit integer,
                       OUT granted integer, OUT first_in_ms bigint, OUT used integer)
LANGUAGE plpgsql :settings AS $$
DECLARE
    c channel;
    first timestamptz;
BEGIN
    INSERT INTO channel (name) VALUES (of_channel) ON CONFLICT DO NOTHING;
    SELECT * INTO c FROM channel WHERE name = of_channel FOR UPDATE;
    IF c.day < today THEN
        c.day := today;
        c.used_today := 0;
    END IF;
    first := greatest(c.last_slot + span(gap_ms), clock_timestamp());
    first_in_ms := greatest(ms(first) - ms(clock_timestamp()), 0);

    granted := greatest(0, least(wanted, nullif(daily_limit, 0) - c.used_today,
                                 floor((horizon_ms - first_in_ms) / nullif(gap_ms, 0)) + 1));
    used := c.used_today + granted;
    UPDATE channel
    SET day = c.day, used_today = used,
        last_slot = first + span((granted - 1) * gap_ms),
        spacing = 0.8 * spacing + 0.2 * least(3,
            ((ms(first) - ms(c.last_slot)) / nullif(gap_ms, 0) + granted - 1) / granted)
    WHERE name = of_channel AND granted > 0;
END $$;

-- Once this is committed, a lapsed claim counts as an unknown outcome. Whoever records that cannot
-- know what the message said, so its level and figures are kept now, if they are given.
CREATE FUNCTION start(of_id text, of_fence bigint, by_carrier text, at_level text, at_balance text,
                      at_threshold text, in_period bigint)
RETURNS boolean LANGUAGE plpgsql :settings AS $$
BEGIN
    UPDATE queue SET started = true, carrier = by_carrier
    WHERE delivery = of_id AND fence = of_fence AND status <> 'sent';
    IF NOT FOUND OR at_level IS NULL THEN
        RETURN FOUND;
    END IF;
    PERFORM record_deliveries(ARRAY[of_id]);
    UPDATE delivery
    SET level = at_level, balance = at_balance, threshold = at_threshold,
        period = moment(nullif(in_period, 0))
    WHERE id = of_id AND status <> 'sent';
    RETURN true;
END $$;

-- Whether the last delivery that ended at this address, for this account and channel, was lost.
CREATE FUNCTION failed_before(of_account text, of_channel text, at_address text) RETURNS boolean
LANGUAGE plpgsql :settings AS $$
BEGIN
    RETURN (SELECT status <> 'sent'
            FROM (SELECT * FROM delivery WHERE account = of_account AND of_account <> '' OFFSET 0) d
            WHERE channel = of_channel AND address = at_address
              AND status IN ('sent', 'failed', 'expired')
            ORDER BY done_at DESC LIMIT 1);
END $$;

-- Brings these deliveries' next try forward to now.
CREATE FUNCTION make_due(ids text[]) RETURNS boolean LANGUAGE plpgsql :settings AS $$
BEGIN
    UPDATE queue SET due_at = least(due_at, now()) WHERE delivery = ANY (ids) AND fence IS NULL;
    RETURN FOUND;
END $$;
