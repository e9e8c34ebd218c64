-- The record of due accounts that were skipped. A scan reads the open fingerprints and compares
-- them itself, so it writes only what has changed.

-- One page, in order.
CREATE FUNCTION open_skips(of_origin text, after bigint)
RETURNS SETOF bigint LANGUAGE plpgsql :settings AS $$
BEGIN
    RETURN QUERY
    SELECT fingerprint FROM skip WHERE origin = of_origin AND fingerprint > after
    AND ended_at IS NULL ORDER BY fingerprint LIMIT 10000;
END $$;

CREATE FUNCTION begin_skips(of_origin text, of_channel text, fingerprints bigint[], accounts text[],
                            verdicts text[], reasons bytea[], balances text[], thresholds text[])
RETURNS void LANGUAGE plpgsql :settings AS $$
BEGIN
    INSERT INTO skip (origin, channel, fingerprint, account, verdict, reason, balance, threshold)
    SELECT of_origin, of_channel, n.*
    FROM unnest(fingerprints, accounts, verdicts, reasons, balances, thresholds) n(fingerprint)
    WHERE NOT EXISTS (SELECT FROM skip s WHERE s.origin = of_origin
                      AND s.fingerprint = n.fingerprint AND s.ended_at IS NULL OFFSET 0)
    ORDER BY n.fingerprint
    ON CONFLICT DO NOTHING;
END $$;

CREATE FUNCTION end_skips(of_origin text, fingerprints bigint[])
RETURNS void LANGUAGE plpgsql :settings AS $$
BEGIN
    UPDATE skip SET ended_at = now()
    WHERE origin = of_origin AND fingerprint = ANY (fingerprints) AND ended_at IS NULL;
END $$;

-- One batch of what scans have left behind. Returns how many rows it deleted.
CREATE FUNCTION sweep_scans(horizon timestamptz) RETURNS bigint LANGUAGE plpgsql :settings AS $$
DECLARE
    gone_rules text[] := ARRAY(SELECT name FROM origin
                               WHERE known_at < least(horizon, now() - interval '1 d'));
    ids bigint[] := ARRAY(
        (SELECT id FROM skip WHERE ended_at < horizon LIMIT 1000)
        UNION ALL
        (SELECT id FROM skip WHERE origin = ANY (gone_rules) AND ended_at IS NULL LIMIT 1000));
BEGIN
    DELETE FROM skip WHERE id = ANY (ids);
    DELETE FROM pending_escalation WHERE noted_at < least(horizon, now() - interval '1 d');
    RETURN cardinality(ids);
END $$;
