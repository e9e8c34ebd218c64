-- Instant alerts for the table in accounts.sql. Add `listen = low_balance` to the rule.
-- The triggers fire only when a balance crosses its threshold, so other charges cost a comparison.
-- For a rule with levels, add the same test for each level's amount.
CREATE FUNCTION notify_low_balance() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    PERFORM pg_notify('low_balance', NEW.id::text);
    RETURN NULL;
END $$;

-- In both directions: the way up is for `rearm` and `account.recovered`.
CREATE TRIGGER low_balance_crossed AFTER UPDATE ON accounts FOR EACH ROW
WHEN (((OLD.balance <= OLD.threshold) IS TRUE) <> ((NEW.balance <= NEW.threshold) IS TRUE))
EXECUTE FUNCTION notify_low_balance();

CREATE TRIGGER low_balance_opened AFTER INSERT ON accounts FOR EACH ROW
WHEN (NEW.balance <= NEW.threshold)
EXECUTE FUNCTION notify_low_balance();
