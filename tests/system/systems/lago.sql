-- Lago's tables, with only the columns that bear on alerts, and untidy rows. Times are UTC.
CREATE TABLE customers (id uuid PRIMARY KEY, external_id varchar, name varchar, email varchar,
    document_locale varchar, timezone varchar, deleted_at timestamp);
CREATE TABLE wallets (id uuid PRIMARY KEY, customer_id uuid, name varchar, status int,
    balance_currency varchar, balance_cents bigint, ongoing_balance_cents bigint,
    credits_balance numeric(30,5), credits_ongoing_balance numeric(30,5), rate_amount numeric(30,5),
    consumed_credits numeric(30,5), expiration_at timestamp, terminated_at timestamp);
CREATE TABLE recurring_transaction_rules (wallet_id uuid, trigger int, status int,
    expiration_at timestamp);

SET timezone = 'UTC';
WITH facts (who, currency, cents, ongoing, status, consumed, expires) AS (VALUES
    ('usd', 'USD', 5000, 450, 0, 1, NULL), ('yen', 'JPY', 700, 700, 0, 1, NULL),
    ('dinar', 'KWD', 500, 500, 0, 1, NULL), ('rich', 'USD', 5000, 5000, 0, 1, NULL),
    ('auto', 'USD', 100, 100, 0, 1, NULL), ('failed', 'USD', 0, -100, 0, 1, NULL),
    ('lapsed', 'USD', 100, 100, 0, 1, NULL), ('unpaid', 'USD', 0, 0, 0, 0, NULL),
    ('gone', 'USD', 100, 100, 0, 1, interval '2 days'), ('ended', 'USD', 100, 100, 1, 1, '2 days'),
    ('soon', 'USD', 5000, 5000, 0, 1, '2 hours'), ('expired', 'USD', 100, 100, 1, 1, '-2 hours')),
people AS (
    INSERT INTO customers SELECT md5(who)::uuid, who, who, who || '@example.com', NULL, NULL,
           CASE who WHEN 'gone' THEN now() END FROM facts)
INSERT INTO wallets
SELECT md5('w' || who)::uuid, md5(who)::uuid, '', status, currency, cents, ongoing,
       cents / unit / 2, ongoing / unit / 2, 2, consumed, now() + expires,
       CASE status WHEN 1 THEN now() END
  FROM facts, LATERAL (
       SELECT CASE currency WHEN 'JPY' THEN 1.0 WHEN 'KWD' THEN 1000 ELSE 100 END AS unit) u;
INSERT INTO recurring_transaction_rules VALUES (md5('wauto')::uuid, 1, 0, NULL),
    (md5('wauto')::uuid, 1, 0, NULL), (md5('wfailed')::uuid, 1, 0, NULL),
    (md5('wlapsed')::uuid, 1, 1, NULL), (md5('wusd')::uuid, 0, 0, NULL);
