-- Each rule, route, digest and channel that has `was`, so that a later `was` can name it in turn.
CREATE TABLE renaming (
    kind text COLLATE "C",
    name text COLLATE "C",
    former_names text[] NOT NULL, -- from its `was` back to the name that the ledger uses
    PRIMARY KEY (kind, name)
);
