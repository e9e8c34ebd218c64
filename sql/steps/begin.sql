BEGIN ISOLATION LEVEL READ COMMITTED;
SET LOCAL statement_timeout = 0;
SET LOCAL check_function_bodies = off;
SET LOCAL lock_timeout = '3s';
SET LOCAL search_path = ":schema";
DO $step$ BEGIN
    -- One migration at a time. A transaction's lock also works behind PgBouncer.
    PERFORM pg_advisory_xact_lock(hashtext('alertd'), hashtext(':schema'));
    -- CREATE SCHEMA IF NOT EXISTS would need the right to create one even where it exists.
    IF NOT EXISTS (SELECT FROM pg_namespace WHERE nspname = ':schema') THEN
        CREATE SCHEMA ":schema";
    END IF;
END $step$;
