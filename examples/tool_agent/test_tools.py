"""Gate the tools that an agent calls. Run pytest once to record, then again with CARELESS=1."""

import json
import os

from behaviorci import Step, TrajectoryMatch, behavior, measure, steps


def refund_agent(order):
    """A stand-in that returns its conversation as OpenAI chat messages."""
    calls = [
        ("find_order", {"id": order}),
        ("check_policy", {"id": order}),
        ("refund", {"id": order, "usd": 40}),
    ]
    if os.environ.get("CARELESS"):
        calls = [calls[0], calls[2], ("close_account", {"id": order})]
    return [
        {
            "role": "assistant",
            "tool_calls": [
                {"type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}
            ],
        }
        for name, arguments in calls
    ]


@behavior("refund_steps")
def test_calls_the_same_tools_as_before():
    messages = refund_agent("A17")
    measure("turns", len(messages))
    return steps(messages)


@behavior(
    "refund_plan",
    metrics=[TrajectoryMatch(ignore_keys=["usd"])],
    expected=[Step(tool, {"id": "A17"}) for tool in ("find_order", "check_policy", "refund")],
)
def test_follows_the_plan():
    return steps(refund_agent("A17"))
