-- Sub2API's tables, with only the columns that bear on alerts, and untidy rows.
CREATE TABLE settings (key text PRIMARY KEY, value text);
CREATE TABLE groups (id bigint PRIMARY KEY, name varchar(100), daily_limit_usd numeric(20,8),
    weekly_limit_usd numeric(20,8), monthly_limit_usd numeric(20,8), deleted_at timestamptz);
CREATE TABLE users (id bigint PRIMARY KEY, username varchar(100), balance numeric(20,8),
    total_recharged numeric(20,8), balance_notify_threshold numeric(20,8),
    balance_notify_threshold_type varchar(10) DEFAULT 'fixed', email varchar(255),
    balance_notify_enabled boolean DEFAULT true, balance_notify_extra_emails text DEFAULT '[]',
    status varchar(20) DEFAULT 'active', deleted_at timestamptz, password_hash text DEFAULT 'hush');
CREATE TABLE api_keys (id bigint PRIMARY KEY, user_id bigint, name varchar(100),
    quota_used numeric(20,8), quota numeric(20,8), expires_at timestamptz, status varchar(20),
    deleted_at timestamptz, key varchar(64) DEFAULT 'hush');
CREATE TABLE user_subscriptions (id bigint PRIMARY KEY, user_id bigint, group_id bigint,
    expires_at timestamptz, status varchar(20), daily_usage_usd numeric(20,10),
    daily_window_start timestamptz, deleted_at timestamptz,
    starts_at timestamptz DEFAULT now() - interval '9 days',
    weekly_usage_usd numeric(20,10) DEFAULT 0, weekly_window_start timestamptz,
    monthly_usage_usd numeric(20,10) DEFAULT 0, monthly_window_start timestamptz);

INSERT INTO settings VALUES ('balance_low_notify_threshold', '5'), ('smtp_password', 'hush');
INSERT INTO users VALUES (1, 'ann', 4.5, 10, NULL, 'fixed'), (2, 'bob', 19, 200, 10, 'percentage'),
    (3, 'cat', 9, 50, 10, 'percentage'), (4, 'dan', -0.25, 0, NULL, 'fixed'),
    (5, 'new', 0, 0, NULL, 'fixed'), (6, 'never', -1, 10, 0, 'fixed'), (7, 'off', 1, 10, 5, 'fixed'),
    (8, 'banned', 1, 10, 5, 'fixed'), (9, 'gone', 1, 10, 5, 'fixed');
UPDATE users SET email = username || '@example.com', balance_notify_enabled = id <> 7,
    status = CASE id WHEN 8 THEN 'disabled' ELSE 'active' END,
    deleted_at = CASE id WHEN 9 THEN now() END,
    balance_notify_extra_emails = CASE id
        WHEN 1 THEN '["unverified@example.com"]'
        WHEN 2 THEN '[{"email":"bills@example.com","disabled":false,"verified":true},
                      {"email":"BOB@example.com","disabled":true,"verified":true},
                      {"email":"unverified@example.com","disabled":false,"verified":false}]'
        ELSE '' END;
INSERT INTO groups VALUES (1, 'Pro', 10, 50, 100, NULL), (2, 'Old', 10, 0, NULL, now());
INSERT INTO user_subscriptions VALUES
    (1, 3, 1, now() + '40 days', 'active', 9, now() - interval '2 hours', NULL),
    (2, 5, 1, now() + '2 days', 'active', 10, now() - interval '25 hours', NULL),
    (3, 1, 1, now() + '2 days', 'suspended', 10, now(), NULL),
    (4, 1, 2, now() + '2 days', 'active', 10, now(), NULL),
    (5, 2, 1, now() + '2 days', 'active', 10, now(), now()),
    (6, 9, 1, now() + '2 days', 'active', 10, now(), NULL);
UPDATE user_subscriptions SET weekly_usage_usd = 50, weekly_window_start = now() - interval '6 days',
    monthly_usage_usd = 85, monthly_window_start = now() - interval '9 days' WHERE id = 1;
INSERT INTO api_keys VALUES (1, 3, 'spent', 5, 5, NULL, 'quota_exhausted', NULL),
    (2, 3, 'endless', 5, 0, NULL, 'active', NULL), (3, 3, 'off', 5, 5, now(), 'disabled', NULL),
    (4, 3, 'deleted', 5, 5, now(), 'active', now()),
    (5, 3, 'gone', 5, 5, now() - interval '1 hour', 'expired', NULL);
