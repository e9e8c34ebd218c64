-- A sample of an operator's own table. Any schema will do: a rule's query names the columns.
CREATE TABLE accounts (
    id            bigint PRIMARY KEY,
    name          text,
    email         text,
    phone         text,
    balance       numeric(12, 2) NOT NULL,
    threshold     numeric(12, 2) DEFAULT 10,
    email_enabled boolean NOT NULL DEFAULT true,
    sms_enabled   boolean NOT NULL DEFAULT true,
    locale        text,
    active        boolean NOT NULL DEFAULT true
);

INSERT INTO accounts (id, name, email, phone, balance, threshold, sms_enabled, locale) VALUES
    -- Healthy.
    (1, 'Example Bakery', 'bakery@example.com', '+1 212 555 0101', 120.00, 10, true, 'en'),
    -- Low, and told on both channels.
    (2, 'Example Taxis', 'taxis@example.com', '+1 (212) 555-0102', 4.50, 10, true, 'en'),
    -- Low, and has switched SMS off.
    (3, 'Example Clinic', 'clinic@example.com', '+44 7700 900103', 18.20, 25, false, 'en'),
    -- Overdrawn, has no email address, and reads Chinese.
    (4, 'Example Teahouse', NULL, '+1 212 555 0104', -3.00, 10, true, 'zh-CN');
