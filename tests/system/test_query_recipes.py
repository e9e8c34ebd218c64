"""Runs docs/queries.md as it is written."""

import re
from pathlib import Path

PAGE = Path(__file__).parents[2] / "docs/queries.md"

SCHEMA = """
CREATE TABLE plans (id int PRIMARY KEY, alert_at numeric);
CREATE TABLE customers (id int PRIMARY KEY, email text, plan_id int, credit numeric,
    alert_at numeric, balance_cents bigint, alert_at_cents int, unbilled numeric,
    credit_limit numeric);
CREATE TABLE transactions (customer_id int, amount numeric, at timestamptz DEFAULT now());
CREATE INDEX ON transactions (customer_id);
CREATE TABLE contacts (id int PRIMARY KEY, customer_id int, email text, gets_alerts boolean);

INSERT INTO plans VALUES (1, 25);
INSERT INTO customers VALUES
    (1, 'ann@example.com', 1,    4.5, 5,    450,  1000, 80,    100),
    (2, 'bob@example.com', 1,    20,  NULL, 1001, 1000, 79.99, 100),
    (3, 'cat@example.com', 1,    20,  5,    NULL, 1000, 100,   100),
    (4, 'dan@example.com', NULL, 10,  NULL, 0,    NULL, 50,    0);
ALTER TABLE customers ADD currency text, ADD active boolean DEFAULT true, ADD closed_at date;
INSERT INTO customers (id, email, currency, balance_cents, alert_at_cents) VALUES
    (5, 'yui@example.com', 'jpy', 700, 1000), (6, 'ali@example.com', 'KWD', 500, 1000);
UPDATE customers SET credit = 20, alert_at = 5 WHERE id > 4;
INSERT INTO transactions VALUES (5, 900), (5, -1), (6, 900), (6, -1);
INSERT INTO customers (id, email, credit, alert_at, active, closed_at) VALUES
    (7, 'cut@example.com', 0, 5, false, NULL);
INSERT INTO transactions VALUES (1, 25.5), (1, -21), (2, 27), (2, -7);
INSERT INTO transactions VALUES (2, -700, now() - interval '32 days');
INSERT INTO contacts VALUES (11, 1, 'eve@example.com', true), (12, 1, 'fay@example.com', true),
    (13, 1, 'gus@example.com', false), (14, 3, 'hal@example.com', true);
INSERT INTO transactions VALUES (3, 200, now()), (3, -100, now()),
    (3, -50, now() - interval '32 days');

ALTER TABLE customers ADD auto_top_up boolean DEFAULT true, ADD top_up_failed boolean DEFAULT false;
UPDATE customers SET alert_at = 50, top_up_failed = true WHERE id = 3;
CREATE TABLE api_keys (customer_id int, name text, expires_at timestamptz);
CREATE INDEX ON api_keys (customer_id);
INSERT INTO api_keys SELECT id, name, now() + days * interval '1 day' FROM (VALUES
    (1, 'old', -9), (1, 'live', 3), (1, 'test', 5), (1, 'new', 90),
    (2, 'bob', 8)) k(id, name, days);
CREATE TABLE wallets (customer_id int, name text, credit numeric);
CREATE INDEX ON wallets (customer_id);
INSERT INTO wallets VALUES (1, 'voice', 3), (1, 'data', 9), (1, 'text', 50), (2, 'voice', 11);
"""

# By rule: who gets a message, and what its subject says.
EXPECTED = {
    "cents": {"ann": "4.50", "yui": "¥700", "ali": "0.500"},
    "cut_off": {"ann": "4.5", "cat": "20", "cut": "run out"},
    "summed": {"ann": "4.5", "cat": "50"},
    "flat": {"ann": "4.5", "dan": "10", "cut": "run out"},
    "by_plan": {"ann": "4.5", "bob": "20", "cat": "20", "cut": "run out"},
    "monthly": {"cat": "quota has run out"},
    "keys": {"ann": "within a week: live, test"},
    "wallets": {"ann": "[voice, data] Your balance is low: 3"},
    "automatic": {"cat": "20", "cut": "run out"},
    "postpaid": {"ann": "used 80.00 of your 100.00 limit", "cat": "reached your 100.00 limit"},
    "runway": {"ann": "within 2 days", "cat": "within 2 days"},
    "team": {"eve": "4.5", "fay": "4.5", "hal": "20"},
    "each_contact": {"eve": "4.5", "fay": "4.5", "hal": "20"},
}


def test_each_recipe_alerts_the_right_people_and_reads_by_index(site):
    site.sql(SCHEMA)
    site.configure({"rule low_balance": None, "channel sms": None})
    recipes = re.findall(r"```ini\n(.*?)```", PAGE.read_text(), re.S)
    site.config_file.write_text("\n".join([site.config_file.read_text(), *recipes]))
    assert "warning" not in site.run("check").stdout.lower()

    run = site.run("once")
    assert {line["rule"] for line in run.events("scan")} == EXPECTED.keys()
    for rule, expected in EXPECTED.items():
        deliveries = {line["id"] for line in run.events("send", rule=rule)}
        subjects = {message.recipient.partition("@")[0]: message.subject
                    for message in site.mail.messages if message.delivery in deliveries}
        assert subjects.keys() == expected.keys(), rule
        assert all(words in subjects[who] for who, words in expected.items()), subjects
