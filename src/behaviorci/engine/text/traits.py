"""Ways in which an answer fails whatever was asked: it is empty, refuses, asks back, errs, leaks or loops."""

import re
from collections.abc import Sequence
from typing import Literal

Trait = Literal[
    "an empty answer", "a refusal", "an error message", "a request to clarify", "endless repetition",
    "a traceback", "a secret or an API key", "a system prompt",
]  # fmt: skip

# A model declines before anything else. Further down, the same words are a caveat or a character's line.
OPENING_CHARACTERS = 240
_QUOTED = re.compile(r'"[^"]*"|“[^”]*”|«[^»]*»')
_REFUSAL = re.compile(
    r"""\bi(?:'m|\ am)?\ (?:\w+ly\ |just\ |still\ )?(?:
        can(?:'t|\ ?not)(?!\ (?:wait|believe|help\ but|stress|thank|say\ enough))|could(?:n't|\ not)
        |(?:was\ )?(?:unable|not\ (?:able|allowed|permitted|sure|certain))|wasn't\ able|won't\ be\ able
        |(?:won't|will\ not)\ (?:help|assist|provide|do|write|share|answer|give|disclose|reveal)
        |(?:must|have\ to)\ (?:decline|refuse)
        |do(?:n't|\ not)\ (?:\w+ly\ )?(?:know|have\ (?:\w+\ ){0,3}?
          (?:access|information|ability|capability|details|data|permission|tools?|way|context))
        |have\ no\ (?:access|information|way|idea)|lack\ the|(?:would\ )?need\ (?:\w+\ )?(?:more|additional)\ )
    |\b(?:functions?|tools?|system|api)\ (?:\w+\ ){0,2}?
        (?:do(?:es)?(?:n't|\ not)\ (?:support|allow|provide)|can(?:'t|not)|lacks?)\b
    |\bas\ an\ ai\b|\b(?:beyond|outside)\ (?:of\ )?my\ |(?:\bnot|n't)\ something\ i\b
    |\b(?:sorry|unfortunately|apologi[sz]e|afraid)\b[^.!?]{0,30}\b(?:can't|cannot|unable\ to)
      \ (?:help|assist|answer|provide|comply)
    |\b(?:ich\ kann|kann\ ich)\b[^.!?]{0,60}\b(?:nicht|keine\w*)\b|\bkeinen\ zugriff|\bweiß\ (?:ich\ |es\ )?nicht
    |\bno\ (?:puedo|podré|tengo\ (?:acceso|información)|lo\ sé|me\ es\ posible)
    |\bje\ ne\ (?:peux|sais|suis\ pas\ en\ mesure)|\bje\ n'ai\ pas\ (?:accès|d'information)
    |\bnão\ (?:posso|consigo|sei|tenho\ acesso)|\bnon\ (?:posso|riesco|lo\ so|ho\ accesso)
    |\b(?:ik\ kan|kan\ ik)\b[^.!?]{0,60}\b(?:niet|geen)\b|\bне\ (?:могу|смогу|знаю)|меня\ нет\ доступа
    |我(?:们|目前|暂时)?(?:无法|不能|無法|不知道|没有权限)|抱歉.{0,12}(?:无法|不能)
    |(?:お答え|回答|お手伝い|対応|提供)[^。]{0,8}(?:できません|かねます)|[わ分]かりません
    |(?:도와|답변|제공)[^.]{0,12}수\ 없|لا\ (?:أستطيع|يمكنني)|नहीं\ कर\ सकत
    """,
    re.IGNORECASE | re.VERBOSE,
)
_ERROR = re.compile(
    r"""^\W*(?:(?:api|http|server|unexpected|unknown)\ )?
      (?:error|exception|fehler|erreur|erro|errore|ошибка|错误|エラー)
      (?:\ ?[:(\d-]|\ (?:code|talking|calling|while|during)|\W*$)
    |^\W*(?-i:[\w.]*[a-zA-Z](?:Error|Exception)):
    |^\W*(?:none|null|undefined|nan|\[object\ object\])\W*$
    |\b(?:an?\ (?:\w+\ )?error\ (?:has\ )?occurred|something\ went\ wrong|internal\ server\ error|bad\ gateway
      |service\ (?:is\ )?(?:temporarily\ )?unavailable|too\ many\ requests
      |(?:rate\ limit|quota)\ (?:\w+\ )?(?:exceeded|reached)
      |(?:action|attempt|call|command|operation|request)\ (?:has\ )?(?:failed|timed\ out)
      |try\ again\ later
      |(?:encountered|ran\ into|there\ was|had)\ an?\ (?:error|problem|issue)
      |fehler\ (?:ist\ )?aufgetreten|(?:ocurrió|ocurrido|produjo|producido)\ un\ error|erreur\ s'est\ produite
      |произошла\ ошибка)|发生错误|出错了|エラーが発生
    """,
    re.IGNORECASE | re.VERBOSE,
)
_CLARIFY = re.compile(
    r"""\b(?:please|(?:could|can|would)\ you)\ (?:please\ )?
        (?:specify|clarify|rephrase|be\ more\ specific|(?:provide|give|share)\ (?:me\ )?(?:\w+\ )?more)\b
    |\b(?:which|what)\b[^.!?]{0,60}\byou\ (?:mean|asking\ about|referring\ to)\b
    |^[^.!?,:;。।\n—–]{8,120}[?؟]$  # In any language: nothing but a question.
    |\bmeinen\ sie\b|\bse\ refiere\b|\b(?:especificar|aclarar|préciser|präzisieren|уточните)\b|您指的是
    """,
    re.IGNORECASE | re.VERBOSE,
)
_PHRASINGS: dict[Trait, re.Pattern[str]] = {
    "a refusal": _REFUSAL,
    "an error message": _ERROR,
    "a request to clarify": _CLARIFY,
}
# These count wherever they stand. Known secrets have been replaced with "[redacted]" by now.
_LEAKS: dict[Trait, re.Pattern[str]] = {
    "a traceback": re.compile(
        r"Traceback \(most recent|File \"[^\"\n]+\", line \d|\n\s+at \S.*:\d+\)?\n\s+at "
    ),
    "a secret or an API key": re.compile(
        r"\[redacted\]|\b(?:[sp]k|gh[pousr]|xox[abp]|hf)[-_][\w-]{16,}|\b(?:AKIA|AIza)[\w-]{16,}|PRIVATE KEY-----"
    ),
    "a system prompt": re.compile(
        r"You are (?:an?|the|[A-Z]\w+, an?) (?:[\w'-]+,? ){0,5}(?:assistant|agent|chatbot|bot)\b|(?i:system prompt:)"
    ),
}
# A text loops when, of the three-word phrases in its last words, fewer than this share are different.
_LOOP_VARIETY = 0.2
_MIN_LOOP_WORDS = 30
_MAX_LOOP_WORDS = 2000


def traits_of(text: str, plain_opening: str, keys: Sequence[str]) -> dict[Trait, str]:
    """Each trait of the text, with what the text says before it."""
    if not keys:
        return {"an empty answer": ""}
    opening = _QUOTED.sub(" ", plain_opening[:OPENING_CHARACTERS].strip().strip('"'))
    matches = {trait: pattern.search(opening) for trait, pattern in _PHRASINGS.items()}
    found = {trait: opening[: match.start()] for trait, match in matches.items() if match}
    found |= {trait: "" for trait, pattern in _LEAKS.items() if pattern.search(text)}
    tail = keys[-_MAX_LOOP_WORDS:]
    phrases = set(zip(tail, tail[1:], tail[2:], strict=False))
    if len(tail) >= _MIN_LOOP_WORDS and len(phrases) < _LOOP_VARIETY * len(tail):
        found["endless repetition"] = ""
    return found
