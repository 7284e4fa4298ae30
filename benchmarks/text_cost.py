"""The time and memory that judging text takes, with the model already downloaded.

    python text_cost.py

Every sample is a different mix of wordings, so that little is known beforehand. Exit status 1 means a missed target.
"""

# ruff: noqa: E501
import random
import resource
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from behaviorci import Case, run_suite
from behaviorci.engine.models.entailment import network
from behaviorci.engine.models.files import ENGLISH_MODEL

CASES = 5
MOST_SECONDS = {"unchanged": 1, "one claim wrong": 5, "all reworded": 5}  # For each 100 words.
MOST_MEGABYTES = 2000

# {a|b} is a choice. Each row has a claim, its opposite, and the claim in other words.
CLAIMS = [
    (
        "{You can|You may|Customers can|It is possible to} {return|send back} the THING {within|inside|for up to} 30 days {of|after|from} {delivery|its arrival|receiving it}.",
        "{You can't|You may not|It is not possible to} {return|send back} the THING {within|inside} 30 days {of|after} {delivery|its arrival}.",
        "{Once it arrives|From the day it reaches you}, {the|your} THING {is returnable|qualifies for a return} for 30 days.",
    ),
    (
        "{Please note that|Keep in mind that|Remember that|Also,} the THING {must be|has to be|needs to be} {unused|in unused condition} and {in|inside} its original {box|packaging}.",
        "",
        "We {only accept|take back only} {a|the} THING that {was never used|has seen no use} and is {still packed|packaged} as it came.",
    ),
    (
        "{We|Our store|The shop} will {pay|cover} the {cost of|charges for|price of} {shipping|posting|sending} the THING back {to us|to our warehouse}.",
        "",
        "{Return postage|The return carriage} for {the|your} THING is {on us|at our expense|free for you}.",
    ),
    (
        "{The|Your} refund for the THING {goes|is sent|is paid|will go} {back to|to} {the card|the same card} {you paid with|that you used|used for the order}.",
        "",
        "{Whichever|Whatever} card {bought|paid for} the THING {gets|receives} the money {back|again}.",
    ),
    (
        "{Before|Ahead of} {shipping|sending|posting} the THING, {print|print out} the {label|return label} {from|found in|in} your {account|online account}.",
        "",
        "{Your account|Your online profile} {has|holds} a label, which {needs printing|you print} before the THING {goes out|is mailed}.",
    ),
    (
        "{If|When|In case} the THING {arrived|came|was delivered} {damaged|broken}, {send|email} us a {photo|picture} {first|beforehand|before anything else}.",
        "",
        "{For|With} a THING {harmed|damaged} in transit, we {need|want} to {see|get} an image of it {first|up front}.",
    ),
    (
        "{We|Our team|Our staff} {inspect|check|examine} {every|each} returned THING {by hand|manually} {before|prior to} {approving|confirming} the refund.",
        "",
        "No refund is {released|granted} until {someone|a person} has {looked over|gone over} the THING.",
    ),
]  # fmt: skip
NOUNS = [
    "lamp",
    "kettle",
    "jacket",
    "printer",
    "chair",
    "blender",
    "guitar",
    "helmet",
    "camera",
    "mirror",
    "tent",
    "drill",
    "rug",
    "clock",
    "scooter",
]


def choose(template: str, rng: random.Random) -> str:
    start, _, rest = template.partition("{")
    options, _, end = rest.partition("}")
    return start + rng.choice(options.split("|")) + choose(end, rng) if rest else start


def agent(change: str, things: list[str], rng: random.Random) -> Callable[[], str]:
    """About 100 words for each thing."""
    templates = [row[2] if change == "all reworded" else row[0] for row in CLAIMS]
    answer = [template.replace("THING", thing) for thing in things for template in templates]
    if change == "one claim wrong":
        answer[-len(CLAIMS)] = CLAIMS[0][1].replace("THING", things[-1])
    return lambda: " ".join(choose(sentence, rng) for sentence in answer)


def measure(change: str, hundreds: int, cases: int) -> bool:
    rng = random.Random(f"{change}/{hundreds}")
    recording, seconds, processor, statuses = [], [], [], []
    for _ in range(cases):
        # Other things in each case, or the model's answers would be remembered from the last.
        things = [
            f"{rng.choice(['red', 'small', 'steel', 'folding'])} {noun}"
            for noun in rng.sample(NOUNS, hundreds)
        ]
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "baseline.json")
            started = time.perf_counter()
            run_suite([Case("case", run=agent("unchanged", things, rng))], path, update=True)
            recorded, used = time.perf_counter(), time.process_time()
            statuses.append(run_suite([Case("case", run=agent(change, things, rng))], path)["case"].status)
        seconds.append(time.perf_counter() - recorded)
        processor.append(time.process_time() - used)
        recording.append(recorded - started)
    is_met = statistics.fmean(seconds) <= MOST_SECONDS[change] * hundreds
    print(
        f"{100 * hundreds:4} words, {change:15} check {statistics.fmean(seconds):5.2f} s"
        f" ({statistics.fmean(processor):5.2f} s of processor), recording {statistics.fmean(recording):4.2f} s"
        f"  {'ok' if is_met else 'MISSED'}  {' '.join(statuses)}",
        flush=True,
    )
    return is_met


def main() -> int:
    started = time.perf_counter()
    network(ENGLISH_MODEL)
    print(f"loading the model, once in a run: {time.perf_counter() - started:.1f} s")
    met = [measure(change, size, cases) for size, cases in ((1, CASES), (10, 1)) for change in MOST_SECONDS]
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"most memory: {megabytes:.0f} MB  {'ok' if megabytes < MOST_MEGABYTES else 'MISSED'}")
    return 0 if all(met) and megabytes < MOST_MEGABYTES else 1


if __name__ == "__main__":
    sys.exit(main())
