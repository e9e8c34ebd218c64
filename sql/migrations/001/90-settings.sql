-- The functions bring their own settings, so they need no session state and work behind
-- PgBouncer. A queue's size swings faster than its statistics follow, so they plan once and go
-- by index. One that waits for a frozen backend's lock gives up before its caller does.
--
-- A plan made for an empty table must still suit a large one. So the functions leave the planner
-- no index that it could read from end to end: by id they say `holds IS NOT FALSE`, which does not
-- match the holders' partial index, and they join with ANY (ARRAY[...]) or OFFSET 0.
DO $$
DECLARE
    routine regprocedure;
BEGIN
    FOR routine IN
        SELECT p.oid FROM pg_proc p
        JOIN pg_language l ON l.oid = p.prolang JOIN pg_namespace n ON n.oid = p.pronamespace
        WHERE l.lanname = 'plpgsql' AND n.nspname = current_schema()
          AND p.xmin = pg_current_xact_id()::xid
    LOOP
        EXECUTE format('ALTER FUNCTION %s SET search_path FROM CURRENT SET lock_timeout = 5000'
                       ' SET jit = off SET plan_cache_mode = force_generic_plan'
                       ' SET enable_seqscan = off SET enable_bitmapscan = off'
                       ' SET enable_hashjoin = off SET enable_mergejoin = off', routine);
    END LOOP;
END $$;

INSERT INTO migration (version) VALUES (1);
