"""The rules for answers of a word or two, such as "billing" or "yes", which give a model nothing to read."""

from behaviorci.engine.text.consensus import LEADING_SHARE, Consensus
from behaviorci.engine.text.findings import Finding, quoted
from behaviorci.engine.text.reading import Reading
from behaviorci.engine.text.sentences import NOT

_LABEL_WORDS = 2


def is_label(reading: Reading) -> bool:
    is_bare_reply = reading.reply is not None and not reading.words - set(reading.key[:1]) - {NOT}
    # Two words that end with a full stop are a sentence: "It shipped."
    most_words = 1 if reading.finished else _LABEL_WORDS
    return reading.length <= most_words or is_bare_reply


def other_reply(sample: Reading, baseline: Consensus) -> Finding | None:
    """Yes became no, or the reverse."""
    if sample.reply is None:
        return None
    opposite = "no" if sample.reply == "yes" else "yes"
    support = baseline.count(lambda old: old.reply == opposite)
    alike = baseline.count(lambda old: old.reply == sample.reply)
    if support > alike and not baseline.rare(support) and baseline.rare(alike):
        return Finding("became", quoted(opposite), quoted(sample.reply), support)
    return None


def other_label(sample: Reading, baseline: Consensus) -> Finding | None:
    """For a baseline of labels: the sample does not name the usual one."""
    labels = baseline.tally(lambda old: [name(old)])
    commonest, support = labels.most_common(1)[0]
    usual = next(old for old in baseline.readings if name(old) == commonest)
    before, after = quoted(usual.text), quoted(sample.text)
    if names(sample, usual):
        return None
    if not baseline.rare(sum(count == 1 for count in labels.values())):
        # Nearly every sample has a label of its own, such as an id. Only their kind is known.
        with_value = baseline.count(lambda old: old.values)
        if baseline.agreed(with_value) and not sample.values:
            return Finding("became", "a number or id", after, with_value)
        return None
    known = baseline.count(lambda old: names(sample, old))
    if not baseline.rare(known) or (known and not baseline.agreed(support)):
        leads = support >= LEADING_SHARE * baseline.size
        return Finding("became", before, after, support, harmful=False) if leads else None
    # Whether a sentence means yes or no depends on the question, which we do not see.
    is_certain = usual.reply is None or is_label(sample)
    return Finding("became", before, after, support, is_certain)


def shrunk_to_label(sample: Reading, baseline: Consensus) -> Finding | None:
    """For a label where the baseline has sentences: it must be their gist, as "12" is of "There are 12"."""
    typical = baseline.commonest
    if sample.reply:
        is_gist = not baseline.rare(baseline.count(lambda old: old.reply == sample.reply))
    else:
        is_gist = not baseline.rare(baseline.count(lambda old: names(old, sample)))
    if is_gist and len(typical.sentences) == 1:
        return None
    support = baseline.count(lambda old: not is_label(old))
    is_certain = not is_gist and sample.reply is None
    return Finding("instead", quoted(typical.text), quoted(sample.text), support, is_certain)


def name(label: Reading) -> frozenset[str]:
    return frozenset([label.reply]) if label.reply else label.words or frozenset(label.key)


def names(text: Reading, label: Reading) -> bool:
    """Whether the text gives this label, and does not deny it."""
    if label.reply:
        return text.reply == label.reply
    if (NOT in text.words) != (NOT in label.words):
        return False
    words = name(label) - {value.key for value in label.values}
    return words <= text.words.union(text.key) and all(map(text.has, label.values))
