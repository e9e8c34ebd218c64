-- Locks older releases out. They take no more work, and can still record what they have sent.
DO $step$
DECLARE
    routine regprocedure;
BEGIN
    IF EXISTS (SELECT FROM migration WHERE version = :number) THEN
        RETURN;
    END IF;
    -- The older daemons go on sending for as long as a dump, say, would hold up the next step.
    -- Waiting for the first lock makes autovacuum step aside; daemons queue behind the second.
    LOCK delivery IN SHARE UPDATE EXCLUSIVE MODE;
    SET LOCAL lock_timeout = '200ms';
    LOCK delivery, migration;

    ALTER TABLE migration ALTER applied_at DROP NOT NULL;
    INSERT INTO migration (version, applied_at) VALUES (:number, NULL);
    FOR routine IN
        SELECT oid FROM pg_proc WHERE pronamespace = '":schema"'::regnamespace
                                  AND proname ~ '^(claim|record_alerts)(_[0-9a-f]{8})?$'
    LOOP
        EXECUTE format('DROP FUNCTION %s', routine);
    END LOOP;
END $step$;

