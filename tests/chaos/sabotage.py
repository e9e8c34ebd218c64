"""Ways to break alertd on purpose, from outside: SQL that runs once the ledger exists."""


def _trigger(when: str, table: str, condition: str, body: str) -> str:
    return f"""
        CREATE FUNCTION sabotage() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN {body} END $$;
        CREATE TRIGGER sabotage BEFORE {when} ON {table} FOR EACH ROW WHEN ({condition})
        EXECUTE FUNCTION sabotage()"""


# By the count that must notice.
SABOTAGES = {
    # Some accounts' alerts and events are never recorded.
    "missed": _trigger("INSERT", "alertd.delivery", "NEW.account::bigint % 3 = 0", "RETURN NULL;"),

    # The ledger forgets each cooldown, which shows only when Redis fails.
    "cooldowns": _trigger("UPDATE", "alertd.delivery", "NEW.status = 'sent'",
                          "NEW.holds := false; RETURN NEW;"),

    # The daemon goes on reading an account's first low balance, as from a cache.
    "stale": _trigger("UPDATE", "accounts", "OLD.balance <= 0", "RETURN NULL;"),

    # A first acceptance is taken for a temporary fault.
    "repeats": _trigger("UPDATE", "alertd.delivery", "NEW.status = 'sent' AND NEW.attempts = 1", """
        NEW.status := 'retry'; NEW.done_at := NULL; NEW.next_at := now(); RETURN NEW;"""),
}
