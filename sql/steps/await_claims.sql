-- What older daemons have claimed is settled or lapses. Only then is it known what was sent.
DO $step$
DECLARE
    ids text[];
BEGIN
    IF EXISTS (SELECT FROM migration WHERE version = :number AND applied_at IS NULL) THEN
        ids := ARRAY(SELECT id FROM delivery WHERE claimed);
        WHILE EXISTS (SELECT FROM delivery
                      WHERE id = ANY (ids) AND claimed AND leased_until > clock_timestamp()) LOOP
            PERFORM pg_sleep(0.1);
        END LOOP;
    END IF;
END $step$;

