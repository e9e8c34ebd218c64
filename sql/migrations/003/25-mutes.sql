-- One table for the mutes of accounts and of addresses, each with its topic and its source.

ALTER TABLE mute RENAME TO account_mute;
ALTER INDEX mute_pkey RENAME TO account_mute_pkey;

-- An account that is muted, or an address, whichever account has it. covers() says how far each
-- row reaches.
CREATE TABLE mute (
    key bytea,                -- mute_key() of the address, or else of the account
    channel text COLLATE "C",
    topic text COLLATE "C",   -- empty for all
    -- operator; link; provider, which told of the customer's wish; or fallback, if the provider of
    -- one of the channel's fallbacks did
    source text COLLATE "C",
    is_of_address boolean NOT NULL,
    address text,             -- only for showing
    account text COLLATE "C", -- beside an address, whose it was, if that is known
    reason text NOT NULL,     -- `operator`, or how the customer opted out
    since timestamptz NOT NULL DEFAULT now(),
    until timestamptz,        -- NULL unless it ends by itself
    PRIMARY KEY (key, channel, topic, source)
);
CREATE INDEX mute_by_account ON mute (account);

-- The old tables do not tell a link from a provider's "unsubscribed". Taken as a link's, such a
-- mute keeps to its channel, and both the page's Undo and START still lift it.
INSERT INTO mute (key, channel, topic, source, is_of_address, address, account, reason, since, until)
SELECT key, channel, '',
       CASE reason WHEN 'operator' THEN 'operator' WHEN 'unsubscribed' THEN 'link'
                   ELSE 'provider' END,
       is_of_address, address, account, reason, since, until
FROM (SELECT '\x00' || convert_to(account, 'UTF8') AS key, channel, false AS is_of_address,
             NULL AS address, account, reason, since, until FROM account_mute
      UNION ALL
      SELECT key, channel, true, address, account, reason, since, until FROM address_mute) m;
DROP TABLE account_mute, address_mute;

ALTER TABLE action ADD COLUMN topic text, ADD COLUMN until timestamptz; -- of a mute
