"""Splits the paragraph data into a part to develop the text rules on, and a part that is only measured.

    python split.py --data FOLDER OUTPUT

Give `OUTPUT/development` or `OUTPUT/held-out` to paragraphs.py as its data. Do not read the second.
"""

import argparse
import gzip
import hashlib
import json
from pathlib import Path

from scenario import Row, rows

NAMES = ("aiw", "biographies", "clinical", "policies", "rag", "summedits", "translations")


def held_out(data: list[Row]) -> set[str]:
    """Two of every five cases, in an order that has nothing to do with their content."""
    cases = sorted({row["case"] for row in data}, key=lambda case: hashlib.sha256(case.encode()).digest())
    return {*cases[1::5], *cases[3::5]}


def write(path: Path, data: list[Row]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with gzip.open(path, "wt", encoding="utf-8") as file:
        file.writelines(json.dumps(row) + "\n" for row in data)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, required=True, help="folder of recorded data")
    parser.add_argument("output", type=Path)
    args = parser.parse_args()
    for name in NAMES:
        data, file = rows(args.data, name), f"{name}.jsonl.gz"
        held = held_out(data)
        write(args.output / "held-out" / file, [row for row in data if row["case"] in held])
        write(args.output / "development" / file, [row for row in data if row["case"] not in held])


if __name__ == "__main__":
    main()
