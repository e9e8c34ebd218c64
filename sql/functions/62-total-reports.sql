-- Sums over deliveries, for `report` and the console's charts. None of it writes.

-- For the deliveries with ids from `first` up to `before`. Each address of a list is a message of
-- its own. A delivery that was sent without a price has today's price of its carrier.
CREATE FUNCTION totals(first text, before text, carriers text[], prices numeric[])
RETURNS TABLE (origin text, channel text, sent bigint, delivered bigint, undelivered bigint,
               failed bigint, segments bigint, cost numeric)
LANGUAGE plpgsql :settings SET enable_sort = off AS $$
BEGIN
    RETURN QUERY
    WITH kind AS (
        SELECT d.origin, d.channel, d.carrier, d.remote_state, d.segments, count(*) AS sent,
               count(*) AS messages, count(*) - count(d.cost) AS unpriced, sum(d.cost) AS cost,
               0::bigint AS failed
        FROM delivery d WHERE d.id >= first AND d.id < before AND d.status = 'sent'
        GROUP BY 1, 2, 3, 4, 5
        UNION ALL
        SELECT d.origin, d.channel, d.carrier, NULL, d.segments, 0, list.further,
               CASE WHEN d.cost IS NULL THEN list.further ELSE 0 END, NULL, 0
        FROM (SELECT r.delivery, count(*) - 1 AS further FROM recipient r
              WHERE r.delivery >= first AND r.delivery < before AND r.status = 'sent'
              GROUP BY 1 HAVING count(*) > 1) list
        JOIN delivery d ON d.id = ANY (ARRAY[list.delivery])
        UNION ALL
        SELECT d.origin, d.channel, NULL, NULL, NULL, 0, 0, 0, NULL, count(*) FROM delivery d
        WHERE d.status IN ('failed', 'expired') AND d.id >= first AND d.id < before
        GROUP BY 1, 2
    )
    SELECT k.origin, k.channel, sum(k.sent)::bigint,
           sum(k.sent) FILTER (WHERE k.remote_state = 'delivered')::bigint,
           sum(k.sent) FILTER (WHERE k.remote_state = 'failed')::bigint,
           sum(k.failed)::bigint, sum(k.messages * k.segments)::bigint,
           sum(coalesce(k.cost + t.cost, k.cost, t.cost))
    FROM kind k, LATERAL (SELECT nullif(k.unpriced, 0) * greatest(k.segments, 1)
                                 * prices[array_position(carriers, k.carrier)]) t(cost)
    GROUP BY 1, 2 ORDER BY 1, 2;
END $$;

-- For the same deliveries: the accounts that were healthy again afterwards, and how soon.
CREATE FUNCTION recovery_totals(first text, before text)
RETURNS TABLE (origin text, channel text, accounts bigint, median_ms bigint)
LANGUAGE plpgsql :settings SET enable_sort = off SET work_mem = '64MB' AS $$
BEGIN
    RETURN QUERY
    SELECT g.origin, g.channel,
           (SELECT count(DISTINCT a.hash) FROM (SELECT unnest(g.hashes)) a(hash)),
           -- From 200,000 on, of an even sample.
           (SELECT round(percentile_cont(0.5) WITHIN GROUP (ORDER BY g.waits[i]))::bigint
            FROM generate_series(1, cardinality(g.waits),
                                 greatest(cardinality(g.waits) / 100000, 1)) i)
    -- DISTINCT and a median by group would sort whole rows. Arrays of numbers take half the time.
    FROM (SELECT d.origin, d.channel, array_agg(hashtextextended(d.account, 0)) AS hashes,
                 array_agg(d.recovery_ms) FILTER (WHERE d.recovery_ms IS NOT NULL) AS waits
          FROM delivery d
          WHERE d.id >= first AND d.id < before AND d.recovered
            AND starts_with(d.status, 'sent') -- as the index delivery_recovered spells it AND d.remote_state IS DISTINCT FROM 'failed'
          GROUP BY 1, 2) g;
END $$;

-- A row for each stretch of ids between two neighbours in `bounds`.
CREATE FUNCTION activity(bounds text[])
RETURNS TABLE (sent bigint, delivered bigint, undelivered bigint, failed bigint)
LANGUAGE plpgsql :settings AS $$
BEGIN
    FOR i IN 2 .. cardinality(bounds) LOOP
        RETURN QUERY
        SELECT count(*), count(*) FILTER (WHERE remote_state = 'delivered'),
               count(*) FILTER (WHERE remote_state = 'failed'),
               (SELECT count(*) FROM delivery WHERE status IN ('failed', 'expired')
                AND id >= bounds[i - 1] AND id < bounds[i])
        FROM delivery WHERE id >= bounds[i - 1] AND id < bounds[i] AND status = 'sent';
    END LOOP;
END $$;
