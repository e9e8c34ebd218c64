-- `delivery` stays in place, as what became of each message. Its row is written when an attempt
-- or a wait ends; until then the message is only in the queue.

ALTER TABLE delivery RENAME cools TO has_cooldown;
ALTER TABLE delivery RENAME cuts_into TO overrides_level;
ALTER TABLE delivery
    DROP holds, DROP displaced, DROP rearmed, DROP reset, DROP queue, DROP next_at, DROP rest_at,
    DROP weight, DROP claimed, DROP leased_until, DROP started, DROP fence, DROP tier,
    DROP retrying_ms, DROP failed_at, DROP refusals, DROP awaits_evidence,
    ADD cost numeric,    -- of the addresses that were accepted; NULL without a price
    ADD period timestamptz, -- the row's resets_at or expires_at
    ADD is_dead boolean, -- whether each address that it did not reach was called dead
    ADD is_void boolean, -- a list that was sent, and of which each accepted copy is reported lost
    RESET (fillfactor);
ALTER TABLE recipient DROP is_final, DROP unknowns, DROP refusals;

DROP INDEX IF EXISTS delivery_sent;
CREATE INDEX delivery_account ON delivery (account);

-- The migration to format 2 may have been cut short before these were built.
DO $$
DECLARE
    name regclass;
BEGIN
    FOR name IN SELECT indexrelid FROM pg_index
                WHERE indrelid = 'delivery'::regclass AND NOT indisvalid LOOP
        EXECUTE format('DROP INDEX %s', name);
    END LOOP;
END $$;
CREATE INDEX IF NOT EXISTS delivery_reference ON delivery (reference) WHERE reference IS NOT NULL;
CREATE INDEX IF NOT EXISTS delivery_confirm ON delivery (carrier, confirm_at)
    WHERE confirm_at IS NOT NULL;
CREATE INDEX IF NOT EXISTS delivery_undelivered ON delivery (id) WHERE remote_state = 'failed';

-- Every delivery, whether or not it has its row yet. The filter stands outside the union, where it
-- lets the planner merge the two tables in the order of their ids.
CREATE VIEW message AS
SELECT * FROM (
    SELECT id, origin, channel, account, event, address, level, escalated_from, status, carrier,
           attempts, unknowns, lapses, reply, reference, balance, threshold, segments, created_at,
           attempted_at, done_at, remote_state, remote_detail, remote_at, recovery_ms,
           false AS is_copy
    FROM delivery
    UNION ALL
    SELECT delivery, origin, channel, account, event, address, level, escalated_from, 'queued',
           NULL, 0, 0, lapses::integer, NULL, NULL, NULL, NULL, NULL, created_at,
           NULL, NULL, NULL, NULL, NULL, NULL,
           is_recorded
    FROM queue) m
WHERE NOT is_copy;

-- Before PostgreSQL 14, a numeric cannot be infinite.
CREATE FUNCTION as_number(amount text) RETURNS numeric LANGUAGE sql STABLE AS $$
    SELECT CASE WHEN amount NOT LIKE '%Infinity'
                  OR pg_catalog.current_setting('server_version_num')::integer >= 140000
                THEN amount::numeric END
$$;

-- For operators' own SQL. Later releases may add columns at its end, and change nothing else.
CREATE OR REPLACE VIEW history AS
SELECT d.id, d.origin AS rule, nullif(d.level, '') AS level, d.event,
       nullif(d.account, '') AS account, d.channel, d.carrier,
       -- Whoever has a customer's URL can send to it.
       regexp_replace(d.address, '^(https?://)([^/?#]*@)?([^/?#]*).*', '\1\3/***') AS address,
       d.status, d.attempts, as_text(d.reply) AS reply, as_text(d.reference) AS reference,
       as_number(d.balance) AS balance, as_number(d.threshold) AS threshold,
       d.segments::integer AS segments,
       as_text(t.subject) AS subject, as_text(t.text) AS text, as_text(t.html) AS html,
       d.created_at, d.attempted_at, d.done_at,
       d.remote_state, as_text(d.remote_detail) AS remote_detail, d.remote_at,
       d.done_at + d.recovery_ms * interval '1 ms' AS recovered_at
FROM message d LEFT JOIN message_text t ON t.delivery = d.id;
