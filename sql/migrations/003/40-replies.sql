-- What customers wrote back, other than STOP and START.
CREATE TABLE reply (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    channel text COLLATE "C" NOT NULL,
    address text COLLATE "C" NOT NULL,
    account text COLLATE "C", -- the last that was written to there, if that is known
    text bytea NOT NULL,
    tag bytea UNIQUE,         -- the same for a repeat; NULL if that cannot be told
    at timestamptz NOT NULL
);
CREATE INDEX reply_account ON reply (account);
CREATE INDEX reply_address ON reply (address);
CREATE INDEX reply_at ON reply (at);

ALTER TABLE early_report
    DROP next_at,
    ADD is_ours boolean NOT NULL DEFAULT false; -- its delivery is known
