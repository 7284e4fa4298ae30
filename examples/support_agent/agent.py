"""A shop's support agent. A seeded simulation stands in for the model, so it needs no API key."""

import os
import random
from functools import cache

REFUND_DAYS = 5
GREETINGS = ["", "Thanks for asking. ", "Happy to help. "]
ROUTING_ACCURACY = {"billing": 0.97, "delivery": 0.95, "account": 0.95}

KEYWORDS = {"billing": "charged", "delivery": "parcel", "account": "log in"}


@cache
def noise(question):
    return random.Random(f"{os.environ.get('SEED', 'check')}/{question}")


def route(message):
    """The team that should handle a message."""
    team = next(team for team, keyword in KEYWORDS.items() if keyword in message)
    return team if noise(message).random() < ROUTING_ACCURACY[team] else "general"


def answer(question):
    if "refund" in question:
        wordings = [
            f"Refunds arrive within {REFUND_DAYS} business days.",
            f"Your refund arrives within {REFUND_DAYS} business days.",
            f"You will have your refund within {REFUND_DAYS} business days.",
        ]
    else:
        wordings = ["Shipping is free on orders over $50.", "Orders over $50 ship for free."]
    return noise(question).choice(GREETINGS) + noise(question).choice(wordings)


def open_ticket(message):
    return {"id": f"{noise(message).getrandbits(32):08x}", "priority": "high", "needs_human": True}
