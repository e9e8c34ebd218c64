-- Fills the new tables from the old ones.

-- Each holder, and for one that told nobody, the last alert before it that may have arrived.
INSERT INTO cooldown (origin, account, channel, pending, latest, told, told_at, voided_at,
                      recovered, rearmed, missed, missed_at, missed_level, missed_address, miss,
                      misses, dead_misses)
SELECT h.origin, h.account, h.channel, CASE WHEN h.done_at IS NULL THEN h.id END, l.id,
       CASE WHEN NOT l.reset THEN CASE WHEN m.miss IS NULL THEN
           ARRAY[(l.id, l.done_at, l.level, l.balance, l.threshold, NULL)::told_alert]
           ELSE '{}' END || earlier.told END,
       CASE WHEN m.miss IS NULL THEN l.done_at ELSE (earlier.told[1]).at END,
       CASE WHEN l.reset OR l.rearmed OR l.remote_state = 'failed' THEN now() END,
       l.recovered IS TRUE, l.rearmed IS TRUE,
       m.id, m.done_at, m.level, m.address, m.miss,
       (m.miss IS NOT NULL AND NOT l.reset)::integer,
       ((m.miss = 'dead' AND NOT l.reset) IS TRUE)::integer
FROM delivery h
LEFT JOIN LATERAL (
    SELECT h.* WHERE h.done_at IS NOT NULL
    UNION ALL
    SELECT * FROM delivery d WHERE h.done_at IS NULL AND d.id = h.displaced) l ON true
LEFT JOIN LATERAL (
    SELECT l.id, l.done_at, l.level, l.address,
           CASE WHEN l.status = 'unknown' THEN 'unanswered' ELSE 'dead' END AS miss
    WHERE l.status IN ('failed', 'unknown') OR l.remote_state = 'failed') m ON true
LEFT JOIN LATERAL (
    WITH RECURSIVE chain AS (
        SELECT d.* FROM delivery d WHERE d.id = l.displaced
        UNION ALL
        SELECT d.* FROM chain c JOIN delivery d ON d.id = c.displaced
        WHERE NOT c.reset AND NOT c.rearmed AND (c.cuts_into IS NOT NULL OR c.status = 'failed'))
    SELECT array_agg((id, done_at, level, balance, threshold, NULL)::told_alert
                     ORDER BY done_at DESC) AS told
    FROM chain
    WHERE (l.cuts_into IS NOT NULL OR m.miss IS NOT NULL) AND NOT reset AND NOT rearmed
      AND status IN ('sent', 'imported', 'forgotten')
      AND remote_state IS DISTINCT FROM 'failed') earlier ON true
WHERE h.holds;

-- This key is the promise that nobody is nagged.
ALTER TABLE cooldown ADD PRIMARY KEY (origin, account, channel);
CREATE INDEX cooldown_voided ON cooldown (origin, channel, voided_at) WHERE voided_at IS NOT NULL;
CREATE INDEX cooldown_missed ON cooldown (channel, missed_at) WHERE missed_at IS NOT NULL;

INSERT INTO queue (delivery, place, is_next, is_recorded, origin, channel, account, event, address,
                   level, overrides_level, escalated_from, has_cooldown, created_at, due_at,
                   carrier, status, tier, weight, started, lapses, unknowns, refusals, attempts,
                   retrying_ms, failed_at, awaits_witness)
SELECT d.id, coalesce(r.place, 0), coalesce(r.turn, 1) = 1, true, d.origin, d.channel, d.account,
       d.event, coalesce(r.address, d.address), d.level, d.cuts_into, d.escalated_from, d.cools,
       d.created_at, coalesce(d.next_at, d.rest_at), d.queue, coalesce(r.status, d.status), d.tier,
       d.weight, d.started, d.lapses + d.claimed::integer, coalesce(r.unknowns, d.unknowns),
       coalesce(r.refusals, d.refusals), coalesce(r.attempts, d.attempts), d.retrying_ms,
       d.failed_at, CASE WHEN d.awaits_evidence THEN d.carrier END
FROM delivery d LEFT JOIN LATERAL (
    SELECT p.address, p.status, p.unknowns, p.refusals, p.attempts, p.is_final,
           row_number() OVER (ORDER BY p.place, p.address) AS place,
           count(*) FILTER (WHERE NOT p.is_final) OVER (ORDER BY p.place, p.address) AS turn
    FROM recipient p WHERE p.delivery = d.id) r ON NOT r.is_final
WHERE coalesce(d.next_at, d.rest_at) IS NOT NULL AND (r.place IS NOT NULL OR d.status <> 'sent');

DELETE FROM delivery WHERE status = 'forgotten';
