-- A report counts a message in the period in which it ended. Most end soon after their id was made,
-- and are found by that, so an ordinary send adds to none of these indexes.
CREATE INDEX delivery_ended_late ON delivery (done_at) WHERE done_at - created_at > interval '10 min';

ALTER TABLE attempt ADD cost numeric; -- what its delivery had cost by then, if that was retried
CREATE INDEX attempt_billed ON attempt (at) WHERE cost IS NOT NULL;

-- Whether the balance had risen when the account was seen healthy, and not just its threshold fallen.
ALTER TABLE delivery ADD has_risen boolean;
DROP INDEX IF EXISTS delivery_recovered;
CREATE INDEX delivery_recovered ON delivery (id)
    INCLUDE (origin, channel, account, remote_state, recovery_ms, done_at)
    WHERE recovered AND status = 'sent' AND has_risen IS NOT FALSE;
