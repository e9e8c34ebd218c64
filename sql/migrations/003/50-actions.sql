-- What ties an operator's action to what they saw, and has it happen once.

ALTER TABLE origin
    ADD released_most bigint NOT NULL DEFAULT 0,   -- the release is for so many alerts; 0 for any
    ADD is_wanted boolean NOT NULL DEFAULT false,  -- a reset asks for a scan before its time
    ADD waiting bigint,                            -- of `suppressed`: those with an alert on its way
    ADD missed bigint;                             -- ... and those whose last one did not arrive

ALTER TABLE channel ADD tried_at timestamptz;      -- the last failure while it was down

-- An action that came over HTTP with a key, in case it comes again.
CREATE TABLE request (
    key text COLLATE "C" PRIMARY KEY,
    at timestamptz NOT NULL DEFAULT now(),
    answer bytea                                   -- NULL until it is known to be done
);

-- The deliveries that a `retry` or `cancel` by filter has yet to reach.
CREATE TABLE bulk_step (
    delivery text COLLATE "C" PRIMARY KEY,
    command text NOT NULL,
    who text NOT NULL
);
