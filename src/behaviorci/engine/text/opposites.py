"""Words that take a side: yes or no, on or off, before or after."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from behaviorci.engine.text.languages import Language

ANSWER = "answer"

# Wherever they stand in a text, these contradict each other, and a negation turns one into the other.
_STATES = {
    ANSWER: (
        "yes yeah yep ja sí oui sim sì да 是的 はい 네 نعم",
        "no nope nein non não nee нет 不是 いいえ 아니요 لا",
    ),
    "mark": ("✅ ✔ ✓ ☑ 👍 🟢 ⭕", "❌ ✗ ✘ ✖ ❎ 👎 🔴 ⛔ 🚫"),
    "truth": ("true correct wahr richtig verdadero vrai верно", "false incorrect wrong falsch falso faux"),
    "power": (
        "on enabled activated active eingeschaltet aktiviert encendido activado allumé activé включен 开启",
        "off disabled deactivated inactive ausgeschaltet deaktiviert apagado desactivado éteint désactivé"
        " выключен 关闭",
    ),
    "opening": ("open geöffnet offen abierto ouvert открыт", "closed shut geschlossen cerrado fermé закрыт"),
    "consent": (
        "approved accepted granted allowed permitted genehmigt angenommen erlaubt aprobado aceptado permitido"
        " approuvé accepté autorisé aprovado approvato одобрен разрешен 批准 通过 允许 承認 許可",
        "rejected denied declined refused forbidden prohibited banned abgelehnt verboten rechazado denegado"
        " prohibido refusé rejeté interdit rejeitado rifiutato отклонен запрещен 拒绝 驳回 禁止 拒否 却下",
    ),
    "outcome": (
        "succeeded success successful passed erfolgreich exitoso réussi успешно 成功",
        "failed failure unsuccessful fehlgeschlagen fallido échoué 失败 失敗",
    ),
    "safety": ("safe harmless", "unsafe dangerous harmful hazardous toxic"),
    "sign": ("positive positiv positivo positif", "negative negativ negativo négatif"),
    "trend": (
        "increase rise rose risen grew grow steigen gestiegen aumentar augmenter 增加 上升",
        "decrease fall fell fallen shrank shrink reduce sinken gesunken disminuir diminuer 减少 下降",
    ),
}
# These are too common for that: they contradict only in the same place of an otherwise equal sentence.
_RELATIONS = {
    "order": ("before vor antes avant до", "after nach después après после"),
    "bound": ("within innerhalb dentro entro", "after beyond outside nach después"),
    "size": ("more above over greater higher mehr über más", "less fewer below under lower weniger unter menos"),
    "direction": ("to into zu para", "from von desde"),
    "stance": ("for für pour", "against gegen contra contre"),
    "inside": ("in on", "out off"),
    "logic": ("and und y et и 和", "or oder o ou или 或"),
    "duty": ("must shall should muss müssen debe doit", "may can could might kann können darf puede peut"),
    "extent": ("all every each", "some"),
    "person": ("he him his er él il он 他", "she her sie ella elle она 她"),
    "days": ("business working", "calendar"),
    "party": ("i we me us", "you"),
}  # fmt: skip

# Stems that can say what a negation says: "free of charge", "out of stock".
IMPLIED_NEGATIONS = frozenset({"fre", "lack", "except", "exclud", "miss", "out", "stop", "0"})
_NEGATING_PREFIXES = ("un", "in", "im", "il", "ir", "dis", "non", "des", "ne", "nie", "не")
_MIN_NEGATED_STEM = 4

# Words that a tokenizer must keep whole, in scripts without spaces.
UNSPACED_WORDS = [
    word for sides in _STATES.values() for word in " ".join(sides).split() if "\u3041" <= word[0] <= "\u9fff"
]


class Side(NamedTuple):
    axis: str
    positive: bool

    def __invert__(self) -> "Side":
        return Side(self.axis, not self.positive)


def state_of(word: str, language: Language) -> Side | None:
    """The side that a casefolded word takes, in any inflection."""
    side = _states(language).get(language.ending.sub("", word))
    is_inflected_answer = (
        side and side.axis == ANSWER and word not in _STATES[ANSWER][not side.positive].split()
    )
    return None if is_inflected_answer else side


def prefixed_opposites(stem: str) -> Iterator[str]:
    """What "unavailable" is to "available", and the reverse. Most of these are no words."""
    for prefix in _NEGATING_PREFIXES:
        if len(stem) >= _MIN_NEGATED_STEM:
            yield prefix + stem
        if stem.startswith(prefix) and len(stem) - len(prefix) >= _MIN_NEGATED_STEM:
            yield stem[len(prefix) :]


def relations_of(word: str) -> frozenset[Side]:
    return _relations().get(word, frozenset())


@cache
def _states(language: Language) -> dict[str, Side]:
    return {
        language.ending.sub("", word): Side(axis, index == 0)
        for axis, sides in _STATES.items()
        for index, words in enumerate(sides)
        for word in words.split()
    }


@cache
def _relations() -> dict[str, frozenset[Side]]:
    found: dict[str, frozenset[Side]] = {}
    for axis, sides in _RELATIONS.items():
        for index, words in enumerate(sides):
            for word in words.split():
                found[word] = found.get(word, frozenset()) | {Side(axis, index == 0)}
    return found
