-- The tables of format :number.
DO $step$ BEGIN
    IF :is_missing THEN
        EXECUTE $body$
:body$body$;
    END IF;
END $step$;

