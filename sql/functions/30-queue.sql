-- A delivery's way to a worker: claim, permit, start.
--
-- A delivery is due at coalesce(next_at, rest_at), which is spelt out so that it matches the index.

CREATE FUNCTION is_leased(d delivery) RETURNS boolean LANGUAGE sql STABLE
    AS $$ SELECT d.claimed AND d.leased_until > now() $$;

-- A fallback borrows only what was never in doubt, since a resend must go the same way.
CREATE FUNCTION may_claim(d delivery, by_carrier text) RETURNS boolean LANGUAGE sql STABLE AS $$
    SELECT NOT is_leased(d) AND (d.queue = by_carrier OR d.unknowns = 0 AND NOT d.started)
$$;

-- Leases due deliveries of one origin, from each pair of `queues` and `tiers` in turn; or else the
-- one `only_id`. First tries that came due before `since_ms` are passed over. A probe is the
-- newest first try, so that a run of hopeless ones hides no healthy one.
CREATE FUNCTION claim(by_carrier text, of_origin text, queues text[], tiers integer[],
                      since_ms bigint, wanted integer, first_tries integer, retries integer,
                      bytes bigint, is_probe boolean, lease_ms bigint, only_id text)
RETURNS TABLE (id text, fence integer, origin text, channel text, account text, cuts_into text,
               escalated_from text, created_at bigint, due_at bigint, tier smallint,
               attempts integer, unknowns integer, refusals integer, lapses integer,
               retrying_ms bigint, failed_at bigint, started boolean, muted boolean,
               is_sent boolean, is_superseded boolean, has_recipients boolean,
               has_address_mutes boolean, accepted_at bigint, body bytea, is_own boolean)
LANGUAGE plpgsql :settings AS $$
DECLARE
    locked tid[] := '{}';
    more tid[];
    weight bigint;
    room integer;
BEGIN
    IF only_id IS NOT NULL THEN
        locked := ARRAY(SELECT d.ctid FROM delivery d WHERE d.id = only_id AND d.done_at IS NULL
                        AND NOT d.claimed FOR UPDATE);
    END IF;
    FOR i IN 1 .. cardinality(queues) LOOP
        room := least(wanted - cardinality(locked),
                      CASE WHEN tiers[i] = 0 THEN first_tries ELSE retries END);
        CONTINUE WHEN room <= 0 OR bytes <= 0;
        IF is_probe AND tiers[i] = 0 THEN
            more := ARRAY(
                SELECT d.ctid FROM delivery d
                WHERE d.queue = queues[i] AND d.origin = of_origin AND d.tier = 0
                  AND coalesce(d.next_at, d.rest_at) <= now() AND may_claim(d, by_carrier)
                ORDER BY coalesce(d.next_at, d.rest_at) DESC, d.id DESC LIMIT room
                FOR UPDATE SKIP LOCKED);
        ELSE
            SELECT coalesce(array_agg(w.ctid), '{}'), coalesce(sum(w.weight), 0) INTO more, weight
            FROM (
                SELECT due.*, sum(due.weight) OVER (ROWS UNBOUNDED PRECEDING) AS total FROM (
                    SELECT d.ctid, d.weight FROM delivery d
                    WHERE d.queue = queues[i] AND d.origin = of_origin AND d.tier = tiers[i]
                      AND coalesce(d.next_at, d.rest_at)
                          BETWEEN moment(CASE WHEN tiers[i] = 0 THEN since_ms ELSE 0 END - 1)
                              AND now()
                      AND may_claim(d, by_carrier)
                    ORDER BY coalesce(d.next_at, d.rest_at), d.id LIMIT room
                    FOR UPDATE SKIP LOCKED) due) w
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
    UPDATE delivery d
    SET claimed = true, fence = d.fence + 1, lapses = d.lapses + d.claimed::integer,
        leased_until = clock_timestamp() + span(lease_ms)
    WHERE d.ctid = ANY (locked)
    RETURNING d.id, d.fence, d.origin, d.channel, d.account, d.cuts_into, d.escalated_from,
              ms(d.created_at), ms(coalesce(d.next_at, d.rest_at)), d.tier, d.attempts,
              d.unknowns, d.refusals, d.lapses, d.retrying_ms, ms(d.failed_at), d.started,
              (SELECT true FROM mute m WHERE m.account = d.account AND m.channel = d.channel
               AND in_force(m.until)),
              d.status = 'sent', d.cools AND NOT d.holds,
              d.fence > 1 AND EXISTS (SELECT FROM recipient r WHERE r.delivery = d.id OFFSET 0),
              EXISTS (SELECT FROM address_mute),
              (SELECT ms(c.accepted_at) FROM channel c WHERE c.name = by_carrier),
              (SELECT e.body FROM event e WHERE e.key = d.event), d.event LIKE 'own:%';
END $$;

-- For each tier that has work: how long until claim() finds it. beat() tells of lapsed claims.
CREATE FUNCTION next_due(by_carrier text, of_origin text, queues text[], tiers integer[])
RETURNS TABLE (tier integer, wait_ms bigint) LANGUAGE plpgsql :settings AS $$
BEGIN
    RETURN QUERY
    SELECT q.tier, ms(min(first.due_at)) + 1 - ms(clock_timestamp())
    FROM unnest(queues, tiers) q(name, tier), LATERAL (
        SELECT coalesce(d.next_at, d.rest_at) AS due_at FROM delivery d
        WHERE d.queue = q.name AND d.origin = of_origin AND d.tier = q.tier
          AND coalesce(d.next_at, d.rest_at) IS NOT NULL AND may_claim(d, by_carrier)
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

-- Once this is committed, a lapsed claim counts as an unknown outcome.
CREATE FUNCTION start(of_id text, of_fence integer, by_carrier text)
RETURNS boolean LANGUAGE plpgsql :settings AS $$
BEGIN
    UPDATE delivery SET started = true, queue = by_carrier
    WHERE id = of_id AND fence = of_fence AND claimed AND (done_at IS NULL OR rest_at IS NOT NULL);
    RETURN FOUND;
END $$;

-- Whether the last delivery that ended at this address, for this account and channel, was lost.
CREATE FUNCTION failed_before(of_account text, of_channel text, at_address text) RETURNS boolean
LANGUAGE plpgsql :settings AS $$
DECLARE
    ids text[] := deliveries_of(of_account);
BEGIN
    RETURN (SELECT status <> 'sent' FROM (SELECT * FROM delivery WHERE id = ANY (ids) OFFSET 0) d
            WHERE channel = of_channel AND address = at_address
              AND status IN ('sent', 'failed', 'expired')
            ORDER BY done_at DESC LIMIT 1);
END $$;
