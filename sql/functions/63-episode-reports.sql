-- What explain, warned and report read of episodes. None of it writes.

-- An account's last episodes, newest first; with `open_at`, those that were open then.
CREATE FUNCTION episode_reports(of_account text, open_at bigint)
RETURNS TABLE (origin text, account text, due_at bigint, ran_out_at bigint, ended_at bigint,
               warned_at bigint, delivered_at bigint, why_not text)
LANGUAGE plpgsql :settings AS $$
DECLARE
    at timestamptz := moment(nullif(open_at, 0));
    accounts text[] := accounts_of(of_account);
BEGIN
    RETURN QUERY
    SELECT e.rule, e.account, ms(e.due_at), ms(e.ran_out_at), ms(e.ended_at), ms(e.warned_at),
           ms(e.delivered_at), e.why_not
    FROM episodes e
    WHERE e.account = ANY (accounts) AND owner_of(e.rule, e.account) = of_account
      AND (at IS NULL OR e.due_at <= at AND at < coalesce(e.ended_at, 'infinity'))
    ORDER BY e.due_at DESC LIMIT CASE WHEN at IS NULL THEN 100 END;
END $$;

-- The last times that an account was due and a channel passed it over.
CREATE FUNCTION skip_reports(of_account text)
RETURNS TABLE (origin text, channel text, verdict text, reason bytea, balance text, threshold text,
               since bigint, until bigint)
LANGUAGE plpgsql :settings AS $$
DECLARE
    accounts text[] := accounts_of(of_account);
BEGIN
    RETURN QUERY
    SELECT e.origin, s.channel, s.verdict, s.reason, s.balance, s.threshold, ms(s.since),
           ms(coalesce(s.until, e.ended_at))
    FROM episode e, unnest(e.skips) s
    WHERE e.account = ANY (accounts) AND owner_of(e.origin, e.account) = of_account
    ORDER BY s.since DESC, s.channel LIMIT 100;
END $$;

-- From when to when a rule's episodes are known.
CREATE FUNCTION episodes_known(of_origin text) RETURNS TABLE (since bigint, until bigint)
LANGUAGE plpgsql :settings AS $$
BEGIN
    RETURN QUERY SELECT ms(episodes_since), ms(succeeded_at) FROM origin WHERE name = of_origin;
END $$;

-- The run-outs of a period: a row for each rule and cause. The row without a cause is of those that
-- were warned before.
CREATE FUNCTION run_out_totals(since_ms bigint, until_ms bigint, notice_ms bigint)
RETURNS TABLE (origin text, why_not text, run_outs bigint, in_time bigint, median_ms bigint)
LANGUAGE plpgsql :settings SET enable_bitmapscan = on SET work_mem = '64MB'
AS $$
BEGIN
    RETURN QUERY
    SELECT g.origin, g.why_not, g.run_outs, g.in_time,
           (SELECT round(1000 * percentile_cont(0.5) WITHIN GROUP (ORDER BY n))::bigint
            FROM unnest(g.notices) n)
    FROM (
        SELECT r.origin, r.why_not, count(*) AS run_outs,
               count(*) FILTER (WHERE r.notice >= span(notice_ms)) AS in_time,
               array_agg(date_part('epoch', r.notice)) FILTER (WHERE r.why_not IS NULL) AS notices
        FROM episode e, LATERAL (
            SELECT e.warned_at, e.cause WHERE e.is_final
            UNION ALL
            SELECT o.warned_at, o.cause FROM episode_outcome o
            WHERE NOT e.is_final AND o.account = e.account AND o.origin = e.origin
              AND o.due_at = e.due_at) k,
        LATERAL (SELECT e.origin, why_not(e.due_at, e.ran_out_at, k.warned_at, k.cause),
                        e.ran_out_at - k.warned_at) r(origin, why_not, notice)
        WHERE e.ran_out_at >= moment(since_ms) AND e.ran_out_at < moment(until_ms)
        GROUP BY 1, 2) g
    ORDER BY g.run_outs DESC, g.why_not;
END $$;
