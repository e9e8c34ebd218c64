-- Takes over from the older releases, which have been locked out. A migration is the files of its
-- folder in order, run as one transaction.

LOCK delivery, recipient, mute, address_mute, setback, choice, channel, ledger_format, function_set;
SET LOCAL maintenance_work_mem = '256MB';
SET LOCAL client_min_messages = warning;

-- A claim may have been under way at the lock-out.
DO $$ BEGIN
    IF EXISTS (SELECT FROM delivery WHERE coalesce(next_at, rest_at) IS NOT NULL AND claimed
                                      AND leased_until > clock_timestamp()) THEN
        RAISE lock_not_available USING MESSAGE = 'an older daemon is still sending; run this again';
    END IF;
END $$;

DO $$
DECLARE
    names text := concat_ws('|',
        '^(admit|backlog|beat|begin_scan|cancel|channel_report|claim|count_waiting|daemon_reports|'
        'deliveries_of|delivery_report|end_scan|enrol|fits|give_back|history|intervene|'
        'intervention|is_leased|latest|leave|marks|may_claim|ms|next_due|note_remote|own_events|'
        'permit|prune|raise_event|record_alerts|record_events|recover|recoverable|release_brake|'
        'reset_account|retry|revive|rule_report|set_mute|settle|span|standings|start|sweep|'
        'take_back)$',
        (SELECT string_agg('_' || hash || '$', '|') FROM function_set));
    statement text;
BEGIN
    FOREACH statement IN ARRAY ARRAY(
        SELECT format('DROP FUNCTION IF EXISTS %s CASCADE', oid::regprocedure) FROM pg_proc
        WHERE pronamespace = quote_ident(current_schema())::regnamespace AND proname ~ names
        UNION ALL
        SELECT format('DROP %s IF EXISTS %s CASCADE',
                      CASE relkind WHEN 'v' THEN 'VIEW' ELSE 'TYPE' END, oid::regclass)
        FROM pg_class
        WHERE relnamespace = quote_ident(current_schema())::regnamespace
          AND relkind IN ('v', 'c') AND relname ~ names AND relname <> 'history')
    LOOP
        EXECUTE statement;
    END LOOP;
END $$;

DELETE FROM function_set;
DELETE FROM daemon;
DROP TABLE ledger_format;
UPDATE migration SET applied_at = now() WHERE version = 3;
