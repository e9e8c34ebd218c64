-- The functions of alertd :release. Their names end in _:hash, so they stand beside those of
-- other releases.
DO $step$ BEGIN
    INSERT INTO function_set (hash, release) VALUES (':hash', ':release') ON CONFLICT DO NOTHING;
    IF FOUND THEN
        EXECUTE $body$
:body$body$;
    END IF;
END $step$;

-- The three newest sets stay, and those of releases that are running.
DO $step$
DECLARE
    old text;
    statement text;
BEGIN
    FOR old IN
        SELECT hash FROM (SELECT * FROM function_set ORDER BY installed_at DESC OFFSET 3) s
        WHERE hash <> ':hash' AND release NOT IN (SELECT version FROM live_daemon)
    LOOP
        BEGIN
            FOREACH statement IN ARRAY ARRAY(
                SELECT format('DROP FUNCTION IF EXISTS %s CASCADE', oid::regprocedure) FROM pg_proc
                WHERE pronamespace = '":schema"'::regnamespace AND proname ~ ('_' || old || '$')
                UNION ALL
                SELECT format('DROP %s IF EXISTS %s CASCADE',
                              CASE relkind WHEN 'v' THEN 'VIEW' ELSE 'TYPE' END, oid::regclass)
                FROM pg_class
                WHERE relnamespace = '":schema"'::regnamespace AND relname ~ ('_' || old || '$'))
            LOOP
                EXECUTE statement;
            END LOOP;
            DELETE FROM function_set WHERE hash = old;
        EXCEPTION WHEN insufficient_privilege THEN
            NULL; -- another role installed that set
        END;
    END LOOP;
END $step$;
