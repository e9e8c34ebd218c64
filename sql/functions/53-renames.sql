-- Chains of renames.

CREATE TYPE naming AS (index integer, kind text COLLATE "C", name text COLLATE "C",
                       was text COLLATE "C");

-- The former names of each section that has `was`, with commas between them.
CREATE FUNCTION former_names(sections jsonb)
RETURNS TABLE (place integer, names text) LANGUAGE plpgsql :settings AS $$
DECLARE
    namings naming[] := ARRAY(SELECT jsonb_populate_recordset(NULL::naming, sections));
BEGIN
    RETURN QUERY
    WITH known AS (
        -- A section that is as it was keeps its chain, whoever has taken its former names since.
        SELECT n.*, r.former_names FROM unnest(namings) n
        LEFT JOIN renaming r ON r.kind = n.kind AND r.name = ANY (ARRAY[n.name])
                            AND r.former_names[1] = n.was
    ), chain AS (
        SELECT k.index, k.kind, k.name, coalesce(k.former_names, k.was || (
                   SELECT r.former_names FROM renaming r
                   WHERE r.kind = k.kind AND r.name = k.was AND NOT EXISTS (
                       SELECT FROM known o WHERE o.kind = r.kind AND o.name = r.name
                                             AND o.former_names IS NOT NULL))) AS former_names
        FROM known k WHERE k.was IS NOT NULL
    )
    SELECT index, array_to_string(former_names, ',') FROM chain;
END $$;

-- Remembers the names of a config that is put to use. `was` has all of a section's former names.
CREATE FUNCTION note_renames(sections jsonb) RETURNS void LANGUAGE plpgsql :settings AS $$
DECLARE
    n naming;
BEGIN
    FOR n IN SELECT * FROM jsonb_populate_recordset(NULL::naming, sections) ORDER BY kind, name LOOP
        IF n.was IS NULL THEN
            DELETE FROM renaming WHERE kind = n.kind AND name = n.name;
        ELSE
            INSERT INTO renaming VALUES (n.kind, n.name, string_to_array(n.was, ','))
            ON CONFLICT (kind, name) DO UPDATE SET former_names = excluded.former_names;
        END IF;
    END LOOP;
END $$;
