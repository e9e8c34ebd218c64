-- new-api's tables, with only the columns that bear on alerts, and untidy rows.
CREATE TABLE options (key text PRIMARY KEY, value text);
CREATE TABLE users (id bigint PRIMARY KEY, username text, quota bigint, used_quota bigint,
    setting text, status bigint DEFAULT 1, deleted_at timestamptz, email text, display_name text,
    password text DEFAULT 'hush', access_token text DEFAULT 'hush');
CREATE TABLE tokens (id bigint PRIMARY KEY, user_id bigint, name text, used_quota bigint,
    remain_quota bigint, unlimited_quota boolean, expired_time bigint, status bigint,
    deleted_at timestamptz, key text DEFAULT 'hush');
CREATE TABLE subscription_plans (id bigint PRIMARY KEY, title text);
CREATE TABLE user_subscriptions (id bigint PRIMARY KEY, user_id bigint, plan_id bigint,
    amount_used bigint, amount_total bigint, end_time bigint, next_reset_time bigint, status text);
CREATE FUNCTION pg_temp.hours(int) RETURNS bigint LANGUAGE sql
    AS 'SELECT extract(epoch FROM now())::bigint + 3600 * $1';

INSERT INTO options VALUES ('QuotaRemindThreshold', '1000000'), ('SMTPToken', 'hush');
INSERT INTO users VALUES
    (1, 'ann', 750000, 1, '', 1, NULL),
    (2, 'bob', 2000000, 1, '{"notify_type":"email","quota_warning_threshold":2.5e+06,
        "notification_email":"bills@example.com","webhook_secret":"hush"}', 1, NULL),
    (3, 'cat', -250000, 9, '{"webhook_secret":hush', 1, NULL),
    (4, 'hook', 1, 1, '{"notify_type":"webhook","webhook_secret":"hush"}', 1, NULL),
    (5, 'banned', 1, 1, NULL, 2, NULL), (6, 'gone', 1, 1, NULL, 1, now()),
    (7, 'new', 0, 0, NULL, 1, NULL), (8, 'rich', 9000000, 1, '{}', 1, NULL),
    (9, 'plan', 0, 5, NULL, 1, NULL), (10, 'li', 500000, 1, '{"language":"zh-CN"}', 1, NULL);
UPDATE users SET email = username || '@example.com';
INSERT INTO tokens VALUES
    (1, 8, 'spent', 500000, 0, false, -1, 4, NULL), (2, 8, 'endless', 9, -9, true, -1, 1, NULL),
    (3, 8, 'off', 9, 0, false, pg_temp.hours(2), 2, NULL),
    (4, 8, 'deleted', 9, 0, false, pg_temp.hours(2), 1, now()),
    (5, 8, 'soon', 0, 9, false, pg_temp.hours(48), 1, NULL),
    (6, 6, 'orphan', 9, 0, false, pg_temp.hours(2), 1, NULL),
    (7, 8, 'gone', 9, 0, false, pg_temp.hours(-2), 3, NULL);
INSERT INTO subscription_plans VALUES (1, 'Pro');
INSERT INTO user_subscriptions VALUES
    (1, 9, 1, 450000, 500000, pg_temp.hours(48), pg_temp.hours(24), 'active'),
    (2, 8, 1, 9, 0, pg_temp.hours(48), 0, 'active'), (3, 8, 1, 0, 9, pg_temp.hours(900), 0, 'active'),
    (4, 1, 1, 9, 9, pg_temp.hours(48), 0, 'cancelled');
