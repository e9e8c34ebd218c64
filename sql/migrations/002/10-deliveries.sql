-- Whose fault a failure is, an outcome for each address, and what makes work wait.

ALTER TABLE delivery
    -- 0 for a first try; 1 for a retry whose failure may be the channel's; 2 for any other retry.
    ADD COLUMN tier smallint NOT NULL DEFAULT 0,
    ADD COLUMN failed_at timestamptz,         -- the end of its first attempt that failed
    ADD COLUMN refusals integer NOT NULL DEFAULT 0, -- for good, but in unclear words
    -- It was refused in unclear words, and is tried again once the channel accepts another.
    ADD COLUMN awaits_evidence boolean NOT NULL DEFAULT false,
    -- The next try for the rest of a list, once one address has made the delivery `sent`. It is
    -- apart from next_at, or 0.1.0 would send to the whole list again.
    ADD COLUMN rest_at timestamptz;

-- Each address of a list. A delivery to one address has no row here.
CREATE TABLE recipient (
    delivery text COLLATE "C" REFERENCES delivery ON DELETE CASCADE,
    address text COLLATE "C",
    place smallint NOT NULL,                  -- in the list
    status text NOT NULL,                     -- as a delivery's
    is_final boolean NOT NULL,
    attempts integer NOT NULL,
    unknowns integer NOT NULL,
    refusals integer NOT NULL DEFAULT 0,
    reply bytea,
    reference bytea,
    PRIMARY KEY (delivery, address)
);

ALTER TABLE mute ADD COLUMN until timestamptz; -- NULL unless it ends by itself

-- An opt-out that belongs to an address, whichever account has it.
CREATE TABLE address_mute (
    channel text COLLATE "C",
    key bytea,                                -- the address, in lower case and hashed
    address text,                             -- only for showing
    account text COLLATE "C",                 -- whose address it was, if that is known
    reason text NOT NULL,
    since timestamptz NOT NULL DEFAULT now(),
    until timestamptz,                        -- NULL unless it ends by itself
    PRIMARY KEY (channel, key)
);

CREATE INDEX address_mute_account ON address_mute (account);

ALTER TABLE channel
    ADD COLUMN medium text,
    ADD COLUMN accepted_at timestamptz,       -- when its provider last took a message
    ADD COLUMN retried_at timestamptz,        -- when an operator last asked for a try at once
    -- How far apart its sends are of late, in units of the gap that `rate` asks for.
    ADD COLUMN spacing real NOT NULL DEFAULT 1,
    ADD COLUMN deferral_terms text;           -- a hash of the settings that defer its deliveries

ALTER TABLE origin
    ADD COLUMN reads text COLLATE "C";        -- a route's `accounts` rule; empty for none

-- What its config holds; NULL for 0.1.0.
ALTER TABLE daemon ADD COLUMN origins text[], ADD COLUMN channels text[];

-- The outages that each daemon's log has open.
CREATE TABLE outage (
    daemon text COLLATE "C" REFERENCES daemon ON DELETE CASCADE,
    peer text NOT NULL,
    name text,
    reason bytea NOT NULL,
    effect text NOT NULL,
    since timestamptz NOT NULL
);

-- Rules and routes take turns, and first tries go before retries.
CREATE INDEX CONCURRENTLY delivery_turn
    ON delivery (queue, origin, tier, coalesce(next_at, rest_at), id)
    WHERE coalesce(next_at, rest_at) IS NOT NULL;

CREATE INDEX CONCURRENTLY delivery_refused ON delivery (carrier) WHERE awaits_evidence;
