-- What status reads. None of it writes.

CREATE FUNCTION daemon_reports()
RETURNS TABLE (host text, version text, pid integer, started_at bigint, is_once boolean)
LANGUAGE plpgsql :settings AS $$
BEGIN
    RETURN QUERY SELECT d.host, d.version, d.pid, ms(d.started_at), d.is_once
                 FROM live_daemon d ORDER BY d.started_at;
END $$;

CREATE FUNCTION rule_report(of_rule text)
RETURNS TABLE (failure bytea, failures integer, succeeded_at bigint, held_since bigint, due bigint,
               queued bigint, suppressed bigint, skipped bigint, held bigint, took_ms bigint,
               is_scanning boolean, by_once boolean, released boolean, waiting bigint,
               missed bigint)
LANGUAGE plpgsql :settings AS $$
BEGIN
    RETURN QUERY
    SELECT o.failure, o.failures, ms(o.succeeded_at), ms(o.held_since), o.due, o.queued,
           o.suppressed, o.skipped, o.held, o.took_ms,
           EXISTS (SELECT FROM live_daemon d WHERE d.id = o.scanner), o.by_once, o.released,
           o.waiting, o.missed
    FROM origin o WHERE o.name = of_rule;
END $$;

CREATE FUNCTION channel_report(of_channel text, today integer)
RETURNS TABLE (down_reason bytea, down_since bigint, tried_at bigint, used_today integer)
LANGUAGE plpgsql :settings AS $$
BEGIN
    RETURN QUERY SELECT c.down_reason, ms(c.down_since), ms(greatest(c.tried_at, c.down_since)),
                        c.used_today * (c.day >= today)::integer
                 FROM channel c WHERE c.name = of_channel;
END $$;

-- What waits in a channel's queue, and how many of its deliveries from the id `first` on ended
-- badly.
CREATE FUNCTION backlog(of_channel text, first text)
RETURNS TABLE (queued bigint, retrying bigint, deferred bigint, lag_ms bigint, lost bigint)
LANGUAGE plpgsql :settings AS $$
BEGIN
    RETURN QUERY
    SELECT count(*) FILTER (WHERE status = 'queued'),
           count(*) FILTER (WHERE status IN ('retry', 'unknown')),
           count(*) FILTER (WHERE status = 'deferred'),
           greatest(ms(now()) - ms(min(due_at)), 0),
           (SELECT count(*) FROM delivery
            WHERE status IN ('failed', 'expired', 'unknown') AND id >= first
              AND channel = of_channel AND done_at IS NOT NULL)
           + (SELECT count(*) FROM delivery
              WHERE remote_state = 'failed' AND id >= first AND channel = of_channel
                AND (status = 'sent') IS TRUE)
    FROM queue WHERE carrier = of_channel AND is_next AND status <> 'sent';
END $$;
