-- The cooldown and the queue get tables of their own, and `delivery` keeps the history.

-- An alert that was accepted, and has not been reported lost, with its figures at the time.
CREATE TYPE told_alert AS (delivery text COLLATE "C", at timestamptz, level text, balance text,
                           threshold text, period timestamptz);

-- What one rule or route has done for one account on one channel. The indexed columns rarely
-- change, so with room on its page an update touches no index.
CREATE TABLE cooldown (
    origin text COLLATE "C" NOT NULL,
    account text COLLATE "C" NOT NULL,
    channel text COLLATE "C" NOT NULL,
    version integer NOT NULL DEFAULT 0, -- counts the alerts that were told or missed
    pending text COLLATE "C",           -- the delivery that waits
    latest text COLLATE "C",            -- the last that was told or missed

    told told_alert[],     -- newest first: the last one, and those whose cooldowns it cut into
    told_at timestamptz,   -- of the last one; it outlasts a reset
    voided_at timestamptz, -- a loss, reset or rearm, of which the key in Redis cannot know
    recovered boolean NOT NULL DEFAULT false, -- the account was seen healthy since `latest`
    rearmed boolean NOT NULL DEFAULT false,   -- ... by the rule's margin
    rearmed_to text, -- since it was told, it has been back past the levels deeper than this one

    -- The last miss. Its pause counts while it is `latest`.
    missed text COLLATE "C",
    missed_at timestamptz,
    missed_level text,
    missed_address text,
    miss text,                              -- dead, refused or unanswered
    misses smallint NOT NULL DEFAULT 0,     -- in a row at that address
    dead_misses smallint NOT NULL DEFAULT 0,
    is_excused boolean NOT NULL DEFAULT false -- it fell in an outage that has ended
) WITH (fillfactor = 50, autovacuum_vacuum_scale_factor = 0.05);

-- One address of a delivery that still waits. A claim changes no indexed column.
CREATE TABLE queue (
    delivery text COLLATE "C" NOT NULL,
    place smallint NOT NULL DEFAULT 0,     -- from 1 in a list
    is_next boolean NOT NULL DEFAULT true, -- the addresses of a list take turns
    is_recorded boolean NOT NULL DEFAULT false, -- `delivery` has its row

    -- The message.
    origin text COLLATE "C" NOT NULL,
    channel text COLLATE "C" NOT NULL,
    account text COLLATE "C" NOT NULL,
    event text COLLATE "C",
    address text,
    level text NOT NULL DEFAULT '',
    overrides_level text,                  -- the level whose cooldown or pause still ran
    escalated_from text COLLATE "C",
    has_cooldown boolean NOT NULL,
    has_missed boolean NOT NULL DEFAULT false, -- the alert before did not reach this address
    created_at timestamptz NOT NULL DEFAULT now(),

    -- Its place in line.
    due_at timestamptz NOT NULL DEFAULT now(),
    carrier text COLLATE "C" NOT NULL,     -- the channel, or a fallback that owes a resend
    status text NOT NULL DEFAULT 'queued', -- retry, unknown, deferred; sent if a report says so
    tier smallint NOT NULL DEFAULT 0,      -- see enum tier
    weight integer NOT NULL DEFAULT 0,     -- the event's size, to bound a claim

    -- The claim.
    fence bigint,                          -- tells it from any other
    leased_until timestamptz,
    started boolean NOT NULL DEFAULT false, -- a send that must be committed first has begun
    lapses smallint NOT NULL DEFAULT 0,    -- of the whole delivery

    -- The attempts.
    unknowns smallint NOT NULL DEFAULT 0,
    refusals smallint NOT NULL DEFAULT 0,  -- for good, but in unclear words
    attempts integer NOT NULL DEFAULT 0,
    retrying_ms bigint NOT NULL DEFAULT 0, -- what counts toward give_up_after
    failed_at timestamptz,                 -- the end of the first that failed
    awaits_witness text COLLATE "C",       -- it is tried again once this channel accepts another

    PRIMARY KEY (delivery, place)
) WITH (fillfactor = 50, autovacuum_vacuum_scale_factor = 0.02);

-- Rules and routes take turns, and first tries go before retries.
CREATE INDEX queue_turn ON queue (carrier, origin, tier, due_at, delivery);
CREATE INDEX queue_refused ON queue (awaits_witness) WHERE awaits_witness IS NOT NULL;
CREATE INDEX queue_account ON queue (account);
CREATE INDEX queue_event ON queue (event) WHERE event IS NOT NULL;

-- The last 20 attempts that did not get a message through.
CREATE TABLE attempt (
    delivery text COLLATE "C" REFERENCES delivery ON DELETE CASCADE,
    number integer,
    place smallint,
    at timestamptz NOT NULL,
    address text,
    carrier text,
    status text NOT NULL,
    reply bytea,
    PRIMARY KEY (delivery, number, place)
);

ALTER TABLE setback RENAME TO pending_escalation;
ALTER TABLE choice RENAME TO opt_out_request;
