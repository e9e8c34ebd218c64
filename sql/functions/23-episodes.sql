-- Records episodes. A scan compares sums of fingerprints first, and sends only what has changed.

-- Scans and instant checks of one rule take turns. Unlike a row's lock, this one writes nothing.
CREATE FUNCTION lock_episodes(of_origin text) RETURNS void LANGUAGE sql
AS $$ SELECT pg_advisory_xact_lock(hashtextextended(current_schema() || ' ' || of_origin, 0)) $$;

-- The open episodes fall into buckets by the top 10 bits of their fingerprints.
CREATE FUNCTION episode_sums(of_origin text) RETURNS TABLE (bucket bigint, high bigint, low bigint)
LANGUAGE plpgsql :settings SET enable_sort = off AS $$
BEGIN
    RETURN QUERY
    SELECT fingerprint >> 53, sum(fingerprint >> 31)::bigint, sum(fingerprint & 2147483647)::bigint
    FROM episode WHERE origin = of_origin AND ended_at IS NULL GROUP BY 1;
END $$;

-- In order, if the buckets are.
CREATE FUNCTION episode_fingerprints(of_origin text, buckets bigint[]) RETURNS SETOF bigint
LANGUAGE plpgsql :settings AS $$
BEGIN
    RETURN QUERY
    SELECT e.fingerprint FROM unnest(buckets) b, LATERAL (
        SELECT fingerprint FROM episode
        WHERE origin = of_origin AND ended_at IS NULL
          AND fingerprint BETWEEN b << 53 AND (b << 53) + ((1::bigint << 53) - 1)
        ORDER BY 1 OFFSET 0) e;
END $$;

CREATE FUNCTION fingerprinted(of_origin text, fingerprints bigint[]) RETURNS SETOF text
LANGUAGE plpgsql :settings AS $$
BEGIN
    RETURN QUERY
    SELECT e.account FROM unnest(fingerprints) f, LATERAL (
        SELECT account FROM episode WHERE origin = of_origin AND fingerprint = f AND ended_at IS NULL
        OFFSET 0) e;
END $$;

-- The open one, or else the last.
CREATE FUNCTION last_episode(of_origin text, of_account text) RETURNS SETOF episode
LANGUAGE sql STABLE AS $$
    SELECT * FROM episode WHERE account = of_account AND origin = of_origin
    ORDER BY ended_at DESC LIMIT 1
$$;

CREATE FUNCTION open_episodes(of_origin text, accounts text[])
RETURNS TABLE (account text, balance text) LANGUAGE plpgsql :settings AS $$
BEGIN
    RETURN QUERY SELECT e.account, e.balance FROM unnest(accounts) a, last_episode(of_origin, a) e
                 WHERE e.ended_at IS NULL;
END $$;

-- How often the open episode has had an alert of that level, on that channel.
CREATE FUNCTION count_told(of_origin text, of_account text, of_channel text, of_level text)
RETURNS bigint LANGUAGE plpgsql STABLE :settings AS $$
BEGIN
    RETURN (SELECT coalesce((e.pruned_alerts ->> (of_channel || ' ' || of_level))::bigint, 0) + (
                SELECT count(*)
                FROM (SELECT * FROM delivery WHERE account = of_account OFFSET 0) d
                WHERE d.origin = of_origin AND d.channel = of_channel AND d.level = of_level
                  AND d.done_at >= e.due_at AND d.status = 'sent'
                  AND NOT is_lost(d.status, d.remote_state) AND d.is_void IS NULL)
            FROM last_episode(of_origin, of_account) e WHERE e.ended_at IS NULL);
END $$;

-- Stores what an episode's messages have come to, and whether it runs out or ends now. The caller
-- has locked its row, so that this sees any revision.
CREATE FUNCTION keep_outcome(e episode, runs_out timestamptz, ends timestamptz) RETURNS episode
LANGUAGE plpgsql :settings AS $$
BEGIN
    UPDATE episode k
    SET ran_out_at = coalesce(k.ran_out_at, runs_out), ended_at = coalesce(k.ended_at, ends),
        (warned_at, delivered_at, cause, is_final) = (
            SELECT CASE WHEN o.warned_at < coalesce(ends, 'infinity') THEN o.warned_at END,
                   o.delivered_at, o.cause,
                   coalesce(o.warned_at, o.ended_at, ends) IS NOT NULL AND NOT EXISTS (
                       SELECT FROM queue q WHERE q.account = e.account
                                             AND (q.origin = e.origin) IS TRUE)
            FROM episode_outcome o
            WHERE o.account = e.account AND o.origin = e.origin AND o.due_at = e.due_at)
    WHERE k.account = e.account AND k.origin = e.origin AND k.due_at = e.due_at
    RETURNING * INTO e;
    RETURN e;
END $$;

-- `body` is the JSON object of an account.ran_out that lacks its last two members, or NULL.
CREATE FUNCTION raise_run_out(body bytea, warned_at timestamptz, why_not text) RETURNS void
LANGUAGE plpgsql :settings AS $$
BEGIN
    PERFORM raise_event(substr(body, 1, length(body) - 1) || convert_to(format(
        ',"warned_at":%s,"why_not":%s}',
        coalesce(to_char(warned_at AT TIME ZONE 'UTC', '\"YYYY-MM-DD"T"HH24:MI:SS.MS"Z"\"'), 'null'),
        coalesce('"' || why_not || '"', 'null')), 'UTF8'));
END $$;

-- Ends the skips that are not among the `current` ones, and adds those that are new.
CREATE FUNCTION merge_skips(past skipped[], current skipped[], at timestamptz) RETURNS skipped[]
LANGUAGE plpgsql :settings AS $$
DECLARE
    s skipped;
    merged skipped[];
    same skipped;
BEGIN
    FOREACH s IN ARRAY coalesce(past, '{}') LOOP
        IF s.until IS NULL THEN
            SELECT * INTO same FROM unnest(current) c
            WHERE (c.channel, c.verdict, c.reason) = (s.channel, s.verdict, s.reason);
            s.until := CASE WHEN NOT FOUND THEN at END;
            current := array_remove(current, same);
        END IF;
        merged := merged || s;
    END LOOP;
    merged := merged || current;
    RETURN merged[cardinality(merged) - 99:];
END $$;

-- An account as a review saw it. Without a fingerprint, it is no longer due. Its skips are a
-- slice of the review's.
CREATE TYPE sighting AS (account text COLLATE "C", customer text COLLATE "C", fingerprint bigint,
                         is_out boolean, balance text, cause text, first_skip integer,
                         last_skip integer, run_out_event bytea);

-- Applies a sighting to the account's open episode. Returns whether that has ended.
CREATE FUNCTION continue_episode(e episode, s sighting, its_skips skipped[], seen timestamptz)
RETURNS boolean LANGUAGE plpgsql :settings AS $$
DECLARE
    is_topped_up boolean := e.is_out AND NOT s.is_out;
BEGIN
    PERFORM FROM episode WHERE account = e.account AND origin = e.origin AND due_at = e.due_at
    FOR UPDATE;
    IF s.fingerprint IS NULL OR is_topped_up THEN
        UPDATE episode SET is_out = coalesce(s.is_out, is_out)
        WHERE account = e.account AND origin = e.origin AND due_at = e.due_at AND is_topped_up;
        PERFORM keep_outcome(e, NULL, seen);
        RETURN true;
    END IF;

    IF s.is_out AND NOT e.is_out THEN
        e := keep_outcome(e, seen, NULL);
        PERFORM raise_run_out(s.run_out_event, e.warned_at,
                              why_not(e.due_at, e.ran_out_at, e.warned_at, e.cause));
    END IF;
    UPDATE episode
    SET fingerprint = s.fingerprint, is_out = coalesce(s.is_out, is_out),
        customer = CASE WHEN s.customer = '' THEN customer ELSE s.customer END,
        balance = coalesce(s.balance, balance), skips = merge_skips(skips, its_skips, seen),
        cause = coalesce(CASE WHEN ran_out_at IS NULL THEN s.cause END, cause)
    WHERE account = e.account AND origin = e.origin AND due_at = e.due_at;
    RETURN false;
END $$;

-- Since the rule's last scan began. If it is at zero now, nobody knows since when.
CREATE FUNCTION was_just_forgotten(of_origin text, of_customer text) RETURNS boolean
LANGUAGE plpgsql STABLE :settings AS $$
BEGIN
    RETURN EXISTS (SELECT FROM action WHERE account = of_customer AND command = 'forget'
                   AND at > (SELECT succeeded_at - span(took_ms) FROM origin WHERE name = of_origin));
END $$;

-- For rows that were read so many milliseconds ago, at `read_ms`. An episode that has changed since
-- is left alone: a slow scan must not undo what an instant check has seen. After a freeze or a step
-- of the clock the two times differ, and the earlier one counts for that.
CREATE FUNCTION note_episodes(of_origin text, sightings jsonb, skip_records jsonb, age_ms bigint,
                              read_ms bigint)
RETURNS void LANGUAGE plpgsql :settings AS $$
DECLARE
    seen timestamptz := now() - span(age_ms);
    is_first_scan boolean := (SELECT episodes_since IS NULL FROM origin WHERE name = of_origin);
    news sighting[] := ARRAY(SELECT jsonb_populate_recordset(NULL::sighting, sightings));
    all_skips skipped[] := ARRAY(
        SELECT (channel, verdict, reason, balance, threshold, seen, NULL)::skipped
        FROM jsonb_populate_recordset(NULL::skipped, skip_records));
    known record;
    kept text[] := '{}';      -- accounts that begin no episode
    still_out text[] := '{}'; -- back in the query, and never topped up
BEGIN
    PERFORM lock_episodes(of_origin);
    FOR known IN SELECT s, e FROM unnest(news) s, last_episode(of_origin, s.account) e
                 ORDER BY s.account LOOP
        DECLARE
            s sighting := known.s;
            e episode := known.e;
        BEGIN
            IF greatest(e.due_at, e.ran_out_at, e.ended_at)
               BETWEEN least(seen, moment(read_ms)) AND clock_timestamp() THEN
                kept := kept || s.account;
            ELSIF e.ended_at IS NOT NULL THEN
                still_out := still_out || CASE WHEN e.is_out THEN ARRAY[s.account] END;
            ELSIF e.fingerprint = s.fingerprint
                  OR NOT continue_episode(e, s, all_skips[s.first_skip:s.last_skip], seen) THEN
                kept := kept || s.account;
            END IF;
        END;
    END LOOP;

    WITH begun AS MATERIALIZED (
        SELECT *, is_out AND NOT is_first_scan AND account NOT IN (SELECT unnest(still_out))
                  AND NOT was_just_forgotten(of_origin, coalesce(customer, account)) AS runs_out
        FROM unnest(news) WHERE fingerprint IS NOT NULL AND account NOT IN (SELECT unnest(kept))
    ), recorded AS (
        INSERT INTO episode (origin, account, customer, due_at, ran_out_at, fingerprint, is_out,
                             balance, cause, skips)
        SELECT of_origin, account, customer, seen, CASE WHEN runs_out THEN seen END, fingerprint,
               is_out, balance, cause, all_skips[first_skip:last_skip]
        FROM begun
    )
    SELECT count(raise_run_out(run_out_event, NULL, 'too_fast')) INTO known
    FROM begun WHERE runs_out AND run_out_event IS NOT NULL;

    PERFORM watch_cooldowns(of_origin, ARRAY(SELECT account FROM unnest(news)
                                             WHERE fingerprint IS NULL));
END $$;

CREATE FUNCTION note_whole_scan(of_origin text, age_ms bigint) RETURNS void
LANGUAGE plpgsql :settings AS $$
BEGIN
    UPDATE origin SET episodes_since = now() - span(age_ms)
    WHERE name = of_origin AND episodes_since IS NULL;
END $$;

-- Before these deliveries are pruned, their episodes store what they would no longer show.
CREATE FUNCTION keep_outcomes(ids text[]) RETURNS void LANGUAGE plpgsql :settings AS $$
DECLARE
    e episode;
    told record;
BEGIN
    FOR e IN
        SELECT k.* FROM delivery d, LATERAL (
            SELECT * FROM episode x
            WHERE x.account = d.account AND x.origin = d.origin AND x.due_at <= d.done_at
              AND d.done_at < coalesce(x.ended_at, 'infinity') AND x.due_at > '-infinity'
              AND (x.warned_at IS NULL OR x.delivered_at IS NULL AND d.remote_state = 'delivered')
            FOR UPDATE) k
        WHERE d.id = ANY (ids)
    LOOP
        PERFORM keep_outcome(e, NULL, NULL);
    END LOOP;

    FOR told IN SELECT origin, account, done_at, channel || ' ' || level AS kind
                FROM (SELECT * FROM delivery WHERE id = ANY (ids) OFFSET 0) d
                WHERE status = 'sent' AND NOT is_lost(status, remote_state) AND is_void IS NULL LOOP
        UPDATE episode
        SET pruned_alerts = coalesce(pruned_alerts, '{}') || jsonb_build_object(
                told.kind, coalesce((pruned_alerts ->> told.kind)::bigint, 0) + 1)
        WHERE account = told.account AND origin = told.origin AND due_at <= told.done_at
          AND (ended_at IS NULL) IS TRUE;
    END LOOP;
END $$;

-- One batch of what scans have left behind. Returns how many rows it deleted.
CREATE FUNCTION sweep_scans(horizon timestamptz) RETURNS bigint LANGUAGE plpgsql :settings AS $$
DECLARE
    gone_rules text[] := ARRAY(SELECT name FROM origin
                               WHERE known_at < least(horizon, now() - interval '1 d'));
    old tid[] := ARRAY(
        (SELECT ctid FROM episode WHERE ended_at < horizon LIMIT 1000)
        UNION ALL
        (SELECT ctid FROM episode WHERE origin = ANY (gone_rules) AND ended_at IS NULL LIMIT 1000));
BEGIN
    DELETE FROM episode WHERE ctid = ANY (old);
    UPDATE origin SET episodes_since = NULL WHERE name = ANY (gone_rules) AND episodes_since IS NOT NULL;
    DELETE FROM pending_escalation WHERE noted_at < least(horizon, now() - interval '1 d');
    RETURN cardinality(old);
END $$;
