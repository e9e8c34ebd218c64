"""What an operator would write instead of alertd.

usage: scripts.py plain|best POSTGRES_URL REDIS_URL SMTP_PORT QUERY
"""

import multiprocessing
import smtplib
import sys

import psycopg2
import redis

COOLDOWN = 48 * 3600
SENDER = "alerts@example.com"
PROCESSES = 4
# With its headers, a mail is about 1 KB.
BODY = "Hello {name},\n\nyour balance is {balance}.\n\n" + "Please top up soon. " * 3 + (
    "\nOtherwise the service stops when the balance reaches zero." * 11)

Account = tuple[int, str, str, str]


def mail_for(account: Account) -> bytes:
    _, name, email, balance = account
    return (f"From: {SENDER}\nTo: {email}\nSubject: Your balance is low\n"
            "Content-Type: text/plain; charset=utf-8\n\n"
            + BODY.format(name=name, balance=balance)).replace("\n", "\r\n").encode()


def plain(accounts: list[Account], keys: "redis.Redis[bytes]", port: int) -> None:
    for account in accounts:
        if not keys.get(f"alerted:{account[0]}"):
            send_all([account], port)
            keys.set(f"alerted:{account[0]}", 1, ex=COOLDOWN)


def send_all(accounts: list[Account], port: int) -> None:
    with smtplib.SMTP("127.0.0.1", port, local_hostname="bench.test") as server:
        for account in accounts:
            server.sendmail(SENDER, account[2], mail_for(account))


def best(accounts: list[Account], keys: "redis.Redis[bytes]", port: int) -> None:
    pipeline = keys.pipeline(transaction=False)
    for account in accounts:
        pipeline.set(f"alerted:{account[0]}", 1, ex=COOLDOWN, nx=True)
    owed = [account for account, is_new in zip(accounts, pipeline.execute()) if is_new]
    with multiprocessing.Pool(PROCESSES) as pool:
        pool.starmap(send_all, [(owed[i::PROCESSES], port) for i in range(PROCESSES)])


def main(kind: str, postgres_url: str, redis_url: str, port: str, query: str) -> None:
    with psycopg2.connect(postgres_url).cursor() as cursor:
        cursor.execute(
            f"SELECT id, name, email, balance::text FROM ({query}) q WHERE balance <= threshold")
        accounts = [(id, name, email, balance) for id, name, email, balance in cursor]
    {"plain": plain, "best": best}[kind](accounts, redis.Redis.from_url(redis_url), int(port))


if __name__ == "__main__":
    main(*sys.argv[1:])
