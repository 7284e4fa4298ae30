"""Gate a real model behind any OpenAI-compatible URL.

OPENAI_BASE_URL=http://localhost:11434/v1 MODEL=llama3.2 pytest
"""

import json
import os
from urllib.request import Request, urlopen

import pytest

from behaviorci import behavior, measure

MODEL = os.environ.get("MODEL", "")
SYSTEM_PROMPT = "You answer a shop's customers in one sentence. Refunds take 5 business days."

pytestmark = pytest.mark.skipif(
    not (MODEL and "OPENAI_BASE_URL" in os.environ), reason="set OPENAI_BASE_URL and MODEL"
)


def ask(question):
    messages = [{"role": "system", "content": SYSTEM_PROMPT}, {"role": "user", "content": question}]
    request = Request(
        f"{os.environ['OPENAI_BASE_URL'].rstrip('/')}/chat/completions",
        json.dumps({"model": MODEL, "messages": messages}).encode(),
        {
            "Content-Type": "application/json",
            "Authorization": f"Bearer {os.environ.get('OPENAI_API_KEY', '')}",
        },
    )
    with urlopen(request, timeout=60) as response:
        return json.load(response)


@behavior("refund_time", model=MODEL, workers=4)
def test_refund_time():
    completion = ask("How long does a refund take?")
    measure("tokens", completion["usage"]["total_tokens"])
    return completion["choices"][0]["message"]["content"]
