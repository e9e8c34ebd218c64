-- The ledger's tables. A migration is the files of its folder in order, run as one transaction
-- with alertd's schema as the search path. Text from outside (events, providers' replies) is
-- bytea holding UTF-8, so that no database encoding can refuse it.

CREATE TABLE migration (
    version integer PRIMARY KEY,
    applied_at timestamptz NOT NULL DEFAULT now()
);

-- One message to one account on one channel: the queue, the cooldown and the history.
CREATE TABLE delivery (
    id text COLLATE "C" PRIMARY KEY,          -- sorts by time of creation
    origin text COLLATE "C" NOT NULL,         -- a rule, or route:NAME
    channel text COLLATE "C" NOT NULL,
    account text COLLATE "C" NOT NULL,        -- empty for an event that names none
    event text COLLATE "C",                   -- the key of the event that caused it
    address text,
    level text NOT NULL DEFAULT '',           -- empty for the threshold itself
    -- queued, retry, deferred, unknown; final: sent, failed, unknown, cancelled, expired,
    -- withdrawn, imported
    status text NOT NULL DEFAULT 'queued',
    created_at timestamptz NOT NULL DEFAULT now(),
    done_at timestamptz,                      -- the cooldown counts from here

    -- The cooldown.
    cools boolean NOT NULL,                   -- false for a route without one
    holds boolean NOT NULL,                   -- owns it, also after the send
    displaced text COLLATE "C",               -- the holder before, which gets it back if unused
    cuts_into text,                           -- that one's level, if its cooldown still ran
    recovered boolean NOT NULL DEFAULT false, -- the account was seen healthy since
    rearmed boolean NOT NULL DEFAULT false,   -- ... by the rule's margin
    reset boolean NOT NULL DEFAULT false,     -- the operator ended the cooldown

    -- The queue.
    queue text COLLATE "C" NOT NULL,          -- the channel, or a fallback that owes a resend
    next_at timestamptz,                      -- the next try; NULL when final
    weight integer NOT NULL DEFAULT 0,        -- the event's size, to bound a claim
    claimed boolean NOT NULL DEFAULT false,
    leased_until timestamptz,                 -- when the claim lapses
    started boolean NOT NULL DEFAULT false,   -- a careful send has begun under this claim
    fence integer NOT NULL DEFAULT 0,         -- counts claims

    -- The attempts.
    attempts integer NOT NULL DEFAULT 0,
    unknowns integer NOT NULL DEFAULT 0,
    lapses integer NOT NULL DEFAULT 0,        -- claims whose daemon was never heard from again
    retrying_ms bigint NOT NULL DEFAULT 0,    -- what counts toward give_up_after
    attempted_at timestamptz,
    carrier text,                             -- the channel that made the last attempt
    reply bytea,
    reference bytea,                          -- the provider's id for the message
    remote_state text,                        -- the answer to `history --refresh`
    remote_detail bytea,
    remote_at timestamptz
    -- A claim changes no indexed column, so with room on its page it touches no index.
) WITH (fillfactor = 50, autovacuum_vacuum_scale_factor = 0.02);

-- This index is the promise that nobody is nagged.
CREATE UNIQUE INDEX delivery_holder ON delivery (origin, account, channel) WHERE holds;
CREATE INDEX delivery_work ON delivery (queue, next_at, id) WHERE next_at IS NOT NULL;
CREATE INDEX delivery_account ON delivery (account) WHERE account <> '' AND NOT holds;
CREATE INDEX delivery_event ON delivery (event) WHERE event IS NOT NULL;

-- Events that caused deliveries, and alertd's own, which wait here until they are routed.
CREATE TABLE event (
    key text COLLATE "C" PRIMARY KEY,
    body bytea NOT NULL,
    routed boolean NOT NULL,
    received_at timestamptz NOT NULL DEFAULT clock_timestamp()
);

CREATE INDEX event_age ON event (received_at);
CREATE INDEX event_unrouted ON event (received_at) WHERE NOT routed;

CREATE TABLE daemon (
    id text COLLATE "C" PRIMARY KEY,
    host text NOT NULL,
    pid integer NOT NULL,
    version text NOT NULL,
    is_once boolean NOT NULL,
    started_at timestamptz NOT NULL DEFAULT now(),
    seen_at timestamptz NOT NULL DEFAULT now()
);

CREATE VIEW live_daemon AS SELECT * FROM daemon WHERE seen_at > now() - interval '10 s';

-- Every rule and route that a daemon ever had. All but the first three columns are for rules.
CREATE TABLE origin (
    name text COLLATE "C" PRIMARY KEY,
    cooldown_ms bigint NOT NULL,
    known_at timestamptz NOT NULL DEFAULT now(), -- when a daemon last had it in its config

    scanner text COLLATE "C",                 -- the daemon that scans it now
    began_at timestamptz,
    ended_at timestamptz,
    succeeded_at timestamptz,
    by_once boolean NOT NULL DEFAULT false,   -- the last scan was cron's, not a daemon's
    failures integer NOT NULL DEFAULT 0,      -- in a row
    failure bytea,
    due bigint, queued bigint, suppressed bigint, skipped bigint, held bigint, took_ms bigint,

    held_since timestamptz,                   -- the brake
    released boolean NOT NULL DEFAULT false,  -- the next scan may pass it
    admitted bigint NOT NULL DEFAULT 0        -- accounts that passed it since the last scan
);

CREATE TABLE channel (
    name text COLLATE "C" PRIMARY KEY,
    known_at timestamptz NOT NULL DEFAULT now(),
    down_since timestamptz,
    down_reason bytea,
    last_slot timestamptz,                    -- the latest send that `rate` has allowed
    day integer NOT NULL DEFAULT 0,           -- since 1970, in the channel's time zone
    used_today integer NOT NULL DEFAULT 0
);

CREATE TABLE mute (
    account text COLLATE "C",
    channel text COLLATE "C",
    reason text NOT NULL,                     -- operator or unsubscribed
    since timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (account, channel)
);

-- What operators did by command.
CREATE TABLE action (
    at timestamptz NOT NULL DEFAULT now(),
    who text NOT NULL,
    command text NOT NULL,
    account text COLLATE "C",
    target text                               -- a delivery, a channel or a rule
);

CREATE INDEX action_account ON action (account);

-- The ids of an account's deliveries. Holders are left out of the accounts' index, which spares a
-- send two writes to it, so they are found in their own.
CREATE FUNCTION deliveries_of(of_account text) RETURNS text[] LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN ARRAY(
        SELECT id FROM delivery WHERE account = of_account AND account <> '' AND NOT holds
        UNION ALL
        SELECT id FROM delivery WHERE account = of_account AND account <> '' AND holds
        AND origin = ANY (ARRAY(SELECT name FROM origin)));
END $$;

-- The daemon speaks in milliseconds.
CREATE FUNCTION ms(at timestamptz) RETURNS bigint LANGUAGE sql STABLE
    AS $$ SELECT floor(date_part('epoch', at) * 1000)::bigint $$;

CREATE FUNCTION span(ms double precision) RETURNS interval LANGUAGE sql IMMUTABLE
    AS $$ SELECT ms * interval '1 ms' $$;
