-- Sums over the deliveries that ended in a period, for `report` and the console's charts. None of
-- it writes.

-- Most have ids from `first` up to `before`; the others waited long.
CREATE FUNCTION ended_between(first text, before text, since timestamptz, until timestamptz)
RETURNS SETOF delivery LANGUAGE sql STABLE AS $$
    SELECT * FROM delivery
    WHERE id >= first AND id < before AND (done_at >= since AND done_at < until) IS TRUE
    UNION ALL
    SELECT * FROM (SELECT * FROM delivery
                   WHERE done_at - created_at > interval '10 min'
                     AND done_at >= since AND done_at < until OFFSET 0) late
    WHERE id < first
$$;

-- Unlike moment(), the very start of that millisecond.
CREATE FUNCTION start_of(ms bigint) RETURNS timestamptz LANGUAGE sql STABLE
    AS $$ SELECT to_timestamp(ms / 1000) + span(ms % 1000) $$;

-- Each address of a list is a message of its own, and one that got no answer is taken to be billed.
-- A delivery that was sent without a price has today's price of its carrier.
CREATE FUNCTION totals(first text, before text, since_ms bigint, until_ms bigint, carriers text[],
                       prices numeric[])
RETURNS TABLE (origin text, channel text, sent bigint, delivered bigint, undelivered bigint,
               failed bigint, unknown bigint, messages bigint, segments bigint, cost numeric)
LANGUAGE plpgsql :settings SET enable_sort = off AS $$
DECLARE
    since timestamptz := start_of(since_ms);
    until timestamptz := start_of(until_ms);
    oldest text := first_ended(first, ARRAY[since_ms, until_ms]);
BEGIN
    RETURN QUERY
    WITH kind AS (
        SELECT d.origin, d.channel, d.carrier, d.status, d.remote_state, d.segments,
               count(*) AS deliveries, count(*) * (d.status IN ('sent', 'unknown'))::integer AS billed,
               count(d.cost) AS priced, sum(d.cost) AS cost
        FROM ended_between(first, before, since, until) d
        GROUP BY 1, 2, 3, 4, 5, 6
        UNION ALL
        SELECT d.origin, d.channel, d.carrier, NULL, NULL, d.segments, 0, list.further,
               CASE WHEN d.cost IS NULL THEN 0 ELSE list.further END, NULL
        FROM (SELECT r.delivery, count(*) - 1 AS further FROM recipient r
              WHERE r.delivery >= oldest AND r.delivery < before AND r.status IN ('sent', 'unknown')
              GROUP BY 1 HAVING count(*) > 1) list
        JOIN delivery d ON d.id = ANY (ARRAY[list.delivery])
        WHERE (d.done_at >= since AND d.done_at < until) IS TRUE
        UNION ALL
        SELECT d.origin, d.channel, NULL, NULL, NULL, d.segments, 0, 1, 1, a.cost
        FROM attempt a JOIN delivery d ON d.id = ANY (ARRAY[a.delivery])
        WHERE a.cost IS NOT NULL AND a.at >= since AND a.at < until
    )
    SELECT k.origin, k.channel, sum(k.deliveries) FILTER (WHERE k.status = 'sent')::bigint,
           sum(k.deliveries) FILTER (WHERE k.status = 'sent' AND k.remote_state = 'delivered')::bigint,
           sum(k.deliveries) FILTER (WHERE k.status = 'sent' AND k.remote_state = 'failed')::bigint,
           sum(k.deliveries) FILTER (WHERE k.status IN ('failed', 'expired'))::bigint,
           sum(k.deliveries) FILTER (WHERE k.status = 'unknown')::bigint,
           sum(k.billed)::bigint, sum(k.billed * k.segments)::bigint,
           sum(coalesce(k.cost + t.cost, k.cost, t.cost))
    FROM kind k, LATERAL (SELECT nullif(greatest(k.billed - k.priced, 0), 0) * greatest(k.segments, 1)
                                 * prices[array_position(carriers, k.carrier)]) t(cost)
    WHERE k.billed > 0 OR k.cost IS NOT NULL OR k.status IN ('failed', 'expired')
    GROUP BY 1, 2 ORDER BY 1, 2;
END $$;

-- For the same deliveries: the accounts that topped up afterwards, and how soon. A last row without
-- an origin counts each account once.
CREATE FUNCTION recovery_totals(first text, before text, since_ms bigint, until_ms bigint)
RETURNS TABLE (origin text, channel text, accounts bigint, median_ms bigint)
LANGUAGE plpgsql :settings SET enable_sort = off SET work_mem = '64MB' AS $$
DECLARE
    since timestamptz := start_of(since_ms);
    until timestamptz := start_of(until_ms);
BEGIN
    RETURN QUERY
    WITH pair AS MATERIALIZED (
        SELECT g.origin, g.channel,
               ARRAY(SELECT DISTINCT a.hash FROM (SELECT unnest(g.hashes)) a(hash)) AS hashes,
               -- From 200,000 on, of an even sample.
               (SELECT round(percentile_cont(0.5) WITHIN GROUP (ORDER BY g.waits[i]))::bigint
                FROM generate_series(1, cardinality(g.waits),
                                     greatest(cardinality(g.waits) / 100000, 1)) i) AS median
        -- DISTINCT and a median by group would sort whole rows. Arrays of numbers take half the time.
        FROM (SELECT d.origin, d.channel, array_agg(hashtextextended(d.account, 0)) AS hashes,
                     array_agg(d.recovery_ms) FILTER (WHERE d.recovery_ms IS NOT NULL) AS waits
              FROM ended_between(first, before, since, until) d
              WHERE d.recovered AND d.status = 'sent' AND d.has_risen IS NOT FALSE
                AND d.remote_state IS DISTINCT FROM 'failed'
              GROUP BY 1, 2) g
    )
    SELECT p.origin, p.channel, cardinality(p.hashes)::bigint, p.median FROM pair p
    UNION ALL
    SELECT NULL, NULL, count(*), NULL FROM (SELECT DISTINCT unnest(p.hashes) FROM pair p) a;
END $$;

-- A row for each period between two neighbours in `times`. `firsts` and `befores` have, for each
-- time, the ids that a period needs which starts or ends then.
CREATE FUNCTION activity(times bigint[], firsts text[], befores text[])
RETURNS TABLE (sent bigint, delivered bigint, undelivered bigint, failed bigint)
LANGUAGE plpgsql :settings AS $$
DECLARE
    since timestamptz;
    until timestamptz := start_of(times[1]);
BEGIN
    FOR i IN 2 .. cardinality(times) LOOP
        since := until;
        until := start_of(times[i]);
        RETURN QUERY
        SELECT count(*) FILTER (WHERE status = 'sent'),
               count(*) FILTER (WHERE remote_state = 'delivered' AND status = 'sent'),
               count(*) FILTER (WHERE remote_state = 'failed' AND status = 'sent'),
               count(*) FILTER (WHERE status IN ('failed', 'expired'))
        FROM ended_between(firsts[i - 1], befores[i], since, until);
    END LOOP;
END $$;
