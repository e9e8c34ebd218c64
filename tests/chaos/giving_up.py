"""The two ways in which the stated limits let a healthy address go without its message."""

from . import terms
from .history import Answer, Entry, History

# The ledger dates an attempt by its own clock, to within this.
_CLOCK_SLACK = 0.1


def resends(channel: str) -> bool:
    return terms.CHANNELS[channel].on_unknown == "resend"


def is_final_unknown(entry: Entry) -> bool:
    return (entry.status == "unknown" and entry.done_at is not None
            and entry.unknowns > resends(entry.channel))


def looked_dead(history: History, entry: Entry) -> bool:
    """Outages refused it as often as a dead address, with only others' mail taken in between."""
    if entry.status != "failed" or entry.done_at is None:
        return False
    denials = sorted(it.time for it in history.denials
                     if it.account == entry.account and it.time <= entry.done_at + _CLOCK_SLACK
                     and terms.served_by(it.receiver) == entry.channel)
    if len(denials) <= terms.RETRIES:
        return False
    first, last = denials[-1 - terms.RETRIES], denials[-1]
    accepted = [it for it in history.arrivals if first < it.time < max(last, entry.done_at)
                and it.channel == entry.channel and it.answer == Answer.ACCEPTED]
    return (any(it.time < last and it.receiver == entry.channel for it in accepted)
            and all(it.account != entry.account for it in accepted))
