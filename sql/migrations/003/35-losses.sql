-- For a channel's messages of the last hour. Most are attempted soon after their id was made, and
-- are found by that, so an ordinary send adds to neither index.
CREATE INDEX delivery_lost ON delivery (carrier, attempted_at)
    WHERE status = 'failed' OR remote_state = 'failed';
CREATE INDEX delivery_late ON delivery (carrier, attempted_at)
    WHERE attempted_at - created_at > interval '10 min';
