-- Notices that the ledger has been moved, or the clock set.

-- Returns where the ledger was before it came here.
CREATE FUNCTION note_place(here text) RETURNS text LANGUAGE plpgsql :settings AS $$
BEGIN
    UPDATE last_use SET parent = place, place = here WHERE place IS DISTINCT FROM here;
    RETURN (SELECT coalesce(parent, '') FROM last_use);
END $$;

-- By how many milliseconds the clock has been set since `last`. A step forward looks like time that
-- has passed, so only a running daemon can tell of it, by the `jump` that it has seen.
CREATE FUNCTION clock_step(last timestamptz, jump bigint) RETURNS bigint LANGUAGE sql AS $$
    SELECT CASE WHEN passed < 0 OR least(passed, jump) > 5000 THEN least(passed, jump) ELSE 0 END
    FROM (SELECT coalesce(ms(clock_timestamp()) - ms(last), 0)) t(passed)
$$;

-- Returns the step, which is then left for follow_clock().
CREATE FUNCTION note_time(jump bigint, OUT step bigint) LANGUAGE plpgsql :settings AS $$
DECLARE
    last timestamptz := (SELECT at FROM last_use FOR UPDATE);
BEGIN
    step := clock_step(last, jump);
    UPDATE last_use SET at = clock_timestamp() WHERE step = 0;
END $$;

-- Only what lies ahead is moved back. The rest may date from before the clock went wrong, or have
-- been written since this transaction began.
CREATE FUNCTION rewound(at timestamptz, step interval) RETURNS timestamptz LANGUAGE sql
AS $$ SELECT CASE WHEN at > clock_timestamp() THEN at + step ELSE at END $$;

-- The same for the record, which must keep its order. `gap` runs from the last time that stays to
-- the first that moves, and what would land before it is packed in at its start.
CREATE FUNCTION rewound_into(gap tstzrange, at timestamptz, step interval) RETURNS timestamptz
LANGUAGE sql AS $$
    SELECT CASE WHEN at >= upper(gap)
                THEN greatest(at + step, lower(gap) + (at - upper(gap)) / 1000) ELSE at END
$$;

-- A message belongs to an episode by its time, so the two move together, in one statement.
CREATE FUNCTION rewind_record(step interval) RETURNS void LANGUAGE plpgsql :settings AS $$
BEGIN
    WITH g(gap) AS MATERIALIZED (
        -- The last few seconds were probably written after the step.
        SELECT tstzrange(max(t) FILTER (WHERE t < now() - interval '5 s') + interval '1 ms',
                         min(t) FILTER (WHERE t > clock_timestamp()))
        FROM (SELECT done_at FROM delivery
              UNION ALL SELECT unnest(ARRAY[due_at, ran_out_at, ended_at]) FROM episode
              UNION ALL SELECT episodes_since FROM origin) record(t)
    ), origins AS (
        UPDATE origin SET episodes_since = rewound_into(gap, episodes_since, step) FROM g
    ), episodes AS (
        UPDATE episode
        SET due_at = rewound_into(gap, due_at, step), ended_at = rewound_into(gap, ended_at, step),
            ran_out_at = rewound_into(gap, ran_out_at, step),
            warned_at = rewound_into(gap, warned_at, step),
            delivered_at = rewound_into(gap, delivered_at, step)
        FROM g WHERE greatest(due_at, ran_out_at, ended_at, warned_at) >= upper(gap)
    )
    UPDATE delivery SET done_at = rewound_into(gap, done_at, step)
    FROM g WHERE done_at >= upper(gap);
END $$;

-- After a step back, all that is scheduled would wait for the clock to catch up.
CREATE FUNCTION rewind(step interval) RETURNS void LANGUAGE plpgsql :settings AS $$
DECLARE
    today integer := ms(now()) / 86400000;
BEGIN
    UPDATE daemon SET seen_at = rewound(seen_at, step), started_at = rewound(started_at, step);
    UPDATE origin SET began_at = began_at + step, ended_at = ended_at + step,
                      succeeded_at = succeeded_at + step, known_at = rewound(known_at, step),
                      held_since = rewound(held_since, step);
    UPDATE channel SET known_at = rewound(known_at, step), down_since = rewound(down_since, step),
                       last_slot = rewound(last_slot, step),
                       accepted_at = rewound(accepted_at, step),
                       day = least(day, CASE WHEN day > today + 2 THEN today - 2 END);
    UPDATE digest SET day = today - 2 WHERE day > today + 2; -- no zone is a whole day off
    UPDATE queue SET due_at = rewound(due_at, step), created_at = rewound(created_at, step),
                     failed_at = rewound(failed_at, step)
    WHERE due_at > now();
    UPDATE cooldown
    SET told_at = rewound(told_at, step), missed_at = rewound(missed_at, step),
        voided_at = rewound(voided_at, step),
        told = ARRAY(SELECT jsonb_populate_record(t, jsonb_build_object('at', rewound(t.at, step)))
                     FROM unnest(told) t)
    WHERE greatest(told_at, missed_at) > now();
    UPDATE delivery SET confirm_at = confirm_at + step WHERE confirm_at > now();
    PERFORM rewind_record(step);
    UPDATE pending_escalation SET next_at = next_at + step WHERE next_at > now();
    UPDATE early_report SET received_at = rewound(received_at, step) WHERE received_at > now();
END $$;

CREATE FUNCTION caught_up(at timestamptz, step interval) RETURNS timestamptz LANGUAGE sql STABLE
AS $$ SELECT CASE WHEN at < now() THEN least(at + step, now()) ELSE at END $$;

-- During a step forward, nothing has been late or failing.
CREATE FUNCTION skip_ahead(step interval) RETURNS void LANGUAGE plpgsql :settings AS $$
BEGIN
    UPDATE origin SET began_at = caught_up(began_at, step) WHERE scanner IS NOT NULL;
    UPDATE channel SET accepted_at = caught_up(accepted_at, step);
    UPDATE queue SET due_at = caught_up(due_at, step), failed_at = caught_up(failed_at, step)
    WHERE least(due_at, failed_at) < now();
END $$;

-- Once for each step, however many daemons have seen it. A lease keeps the time that it had left.
-- One that may have been taken after the step is not cut short, and one that must have been stays.
CREATE FUNCTION follow_clock(jump bigint, longest_lease_ms bigint, OUT step bigint)
LANGUAGE plpgsql :settings AS $$
DECLARE
    last timestamptz := (SELECT at FROM last_use FOR UPDATE);
    -- A fence is a transaction's id, so a lower one was taken before `last`.
    last_fence bigint := (SELECT txid_current() - age(xmin) FROM last_use);
    latest_end timestamptz := clock_timestamp() + span(longest_lease_ms);
BEGIN
    step := clock_step(last, jump);
    UPDATE queue SET leased_until = least(leased_until + span(step), latest_end)
    WHERE fence IS NOT NULL AND (leased_until > latest_end OR step < 0 AND fence < last_fence
                                 OR step > 0 AND leased_until + span(step) <= latest_end);
    IF step < 0 THEN
        PERFORM rewind(span(step));
    ELSIF step > 0 THEN
        PERFORM skip_ahead(span(step));
    END IF;
    UPDATE last_use SET at = clock_timestamp();
END $$;
