-- The run-outs that one figure of run_out_totals() counts, newest first. `outcome` is in_time, late,
-- unwarned or a cause, and NULL filters nothing.
CREATE FUNCTION run_out_list(of_origin text, outcome text, since_ms bigint, until_ms bigint,
                             notice_ms bigint, passed bigint, wanted bigint)
RETURNS TABLE (origin text, account text, due_at bigint, ran_out_at bigint, ended_at bigint,
               warned_at bigint, delivered_at bigint, why_not text)
LANGUAGE plpgsql :settings AS $$
BEGIN
    RETURN QUERY
    SELECT e.rule, e.account, ms(e.due_at), ms(e.ran_out_at), ms(e.ended_at), ms(e.warned_at),
           ms(e.delivered_at), e.why_not
    FROM episodes e
    WHERE e.ran_out_at >= moment(since_ms) AND e.ran_out_at < moment(until_ms)
      AND fits(e.rule, of_origin)
      AND (outcome IS NULL OR outcome IN (
          e.why_not, CASE WHEN e.why_not IS NOT NULL THEN 'unwarned'
                          WHEN e.ran_out_at - e.warned_at >= span(notice_ms) THEN 'in_time'
                          ELSE 'late' END))
    ORDER BY e.ran_out_at DESC, e.account, e.rule OFFSET passed LIMIT wanted;
END $$;
