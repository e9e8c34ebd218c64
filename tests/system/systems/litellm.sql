-- LiteLLM's tables, with only the columns that bear on alerts, and untidy rows. Times are UTC.
CREATE TABLE "LiteLLM_BudgetTable" (budget_id text PRIMARY KEY, max_budget float8,
    budget_reset_at timestamp(3));
CREATE TABLE "LiteLLM_UserTable" (user_id text PRIMARY KEY, user_email text, spend float8,
    max_budget float8, budget_reset_at timestamp(3), user_alias text, password text DEFAULT 'hush');
CREATE TABLE "LiteLLM_TeamTable" (team_id text PRIMARY KEY, team_alias text, spend float8,
    max_budget float8, members_with_roles jsonb, admins text[], blocked boolean,
    budget_reset_at timestamp(3));
CREATE TABLE "LiteLLM_TeamMembership" (user_id text, team_id text, spend float8, budget_id text,
    PRIMARY KEY (user_id, team_id));
CREATE TABLE "LiteLLM_VerificationToken" (token text PRIMARY KEY, key_alias text, user_id text,
    team_id text, spend float8, max_budget float8, budget_id text, expires timestamp(3),
    blocked boolean, budget_reset_at timestamp(3), key_name text DEFAULT 'sk-...hush');

SET timezone = 'UTC';
INSERT INTO "LiteLLM_BudgetTable" VALUES ('tier', 10, now() + '9 days');
INSERT INTO "LiteLLM_UserTable" VALUES
    ('ann', 'ann@example.com', 85.000000001, 100, now() + '9 days'),
    ('bob', 'bob@example.com', 900, NULL, NULL), ('cat', 'cat@example.com', 1, 100, NULL),
    ('default_user_id', NULL, 5, 5, NULL);
INSERT INTO "LiteLLM_TeamTable" VALUES
    ('t1', 'Search', 51, 50, '[{"role": "admin", "user_id": "bob"}, {"role": "user", "user_id": "cat"},
                               {"role": "admin", "user_id": null}]', NULL, false),
    ('t2', 'Blocked', 51, 50, '[{"role": "admin", "user_id": "bob"}]', '{}', true),
    ('t3', 'Nobody', 51, 50, '{}', '{}', false), ('t4', 'Old', 45, 50, '{}', '{cat}', false);
INSERT INTO "LiteLLM_TeamMembership" VALUES ('cat', 't1', 8, 'tier'), ('bob', 't1', 99, NULL),
    ('cat', 't2', 10, 'tier');
INSERT INTO "LiteLLM_VerificationToken" VALUES
    ('hush1', 'tiered', 'cat', NULL, 9, NULL, 'tier', NULL, NULL),
    ('hush2', 'own limit', 'cat', NULL, 9, 100, 'tier', NULL, NULL),
    ('hush3', 'service', NULL, 't1', 5, 5, NULL, now() + '30 days', false),
    ('hush4', 'blocked', 'cat', NULL, 5, 5, NULL, now() + '2 days', true),
    ('hush5', NULL, 'cat', 'litellm-dashboard', 10, 10, NULL, now() + '5 hours', NULL),
    ('hush6', 'soon', 'ann', NULL, 0, NULL, NULL, now() + '2 hours', NULL),
    ('hush7', 'just gone', 'bob', NULL, 5, 5, NULL, now() - interval '2 hours', NULL),
    ('hush8', 'long gone', 'bob', NULL, 5, 5, NULL, now() - interval '9 days', NULL);
