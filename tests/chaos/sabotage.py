"""Ways to break alertd on purpose, from outside: SQL that runs once the ledger exists."""


def _trigger(when: str, table: str, condition: str, body: str) -> str:
    return f"""
        CREATE FUNCTION sabotage() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN {body} END $$;
        CREATE TRIGGER sabotage {when} ON {table} FOR EACH ROW WHEN ({condition})
        EXECUTE FUNCTION sabotage()"""


# By the count that must notice.
SABOTAGES = {
    # Some accounts' alerts and events are never queued.
    "missed": _trigger("BEFORE INSERT", "alertd.queue", "NEW.account::bigint % 3 = 0",
                       "RETURN NULL;"),

    # The ledger forgets each cooldown, which shows only when Redis fails.
    "cooldowns": _trigger("BEFORE UPDATE", "alertd.cooldown", "true",
                          "NEW.told := NULL; RETURN NEW;"),

    # The daemon goes on reading an account's first low balance, as from a cache.
    "stale": _trigger("BEFORE UPDATE", "accounts", "OLD.balance <= 0", "RETURN NULL;"),

    # A first acceptance is taken for a temporary fault.
    "repeats": _trigger("AFTER DELETE", "alertd.queue", "OLD.attempts = 0", """
        OLD.attempts := 1; OLD.is_recorded := true; OLD.started := false; OLD.due_at := now();
        OLD.fence := NULL; OLD.leased_until := NULL;
        INSERT INTO alertd.queue SELECT OLD.*; RETURN NULL;"""),

    # Alerts wait for no reason.
    "delayed": _trigger("BEFORE INSERT", "alertd.queue",
                        "NEW.origin = 'untidy' AND NEW.account::bigint % 3 = 0",
                        "NEW.due_at := now() + interval '8 s'; RETURN NEW;"),

    # A top-up ends no episode.
    "episodes": _trigger("BEFORE UPDATE", "alertd.episode", "NEW.ended_at IS NOT NULL",
                         "NEW.ended_at := NULL; NEW.is_out := true; RETURN NEW;"),
}
