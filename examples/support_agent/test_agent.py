import agent
import pytest

from behaviorci import behavior

MESSAGES = {
    "billing": "I was charged twice.",
    "delivery": "My parcel never came.",
    "account": "I cannot log in.",
}


@behavior("refund_policy", must_contain=["refund"], must_not_contain=["password"])
def test_refund_policy():
    return agent.answer("When do I get my refund?")


@behavior("shipping_policy")
def test_shipping_policy():
    return agent.answer("What does shipping cost?")


@pytest.mark.parametrize("team", MESSAGES)
@behavior("router")
def test_router(team):
    return agent.route(MESSAGES[team]) == team


@behavior("ticket")
def test_ticket():
    return agent.open_ticket("Someone else used my card!")
