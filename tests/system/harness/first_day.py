"""What a new operator does: init, check, preview and a first run."""

from dataclasses import replace

from .daemon import Daemon, run
from .database import Database
from .site import Site


def init(site: Site, *options: object, database: Database | None = None) -> Daemon:
    """Saves what init prints as the site's config."""
    done = run("init", (database or site.database).url, "--redis", site.redis.url,
               "--smtp", site.mail.url, "--from", "Acme <billing@example.com>", *options)
    site.config_file.write_text(done.stdout)
    return done


def use_grants(site: Site) -> Database:
    """Runs what --grants prints, and returns the database as that role."""
    site.sql(run("init", site.database.url, "--grants").stdout)
    return replace(site.database, user="alertd")


def mails(site: Site) -> list[tuple[str, str, str]]:
    """The rule, mailbox and subject of each. Fails if a secret, which has `hush` in it, shows."""
    runs = [site.run(command) for command in ("check", "preview", "once")]
    shown = [done.stdout + done.stderr for done in runs]
    shown += [f"{mail.subject} {mail.text} {mail.html}" for mail in site.mail.messages]
    assert [text for text in shown if "hush" in text] == []
    rules = {line["id"]: line["rule"] for line in runs[-1].events("send")}
    return sorted((rules[mail.delivery], mail.recipient.partition("@")[0], mail.subject)
                  for mail in site.mail.messages)
