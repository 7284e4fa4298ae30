"""Closed-class words: the little that the text rule knows of each language."""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass

# Scripts written without spaces, where a character stands in for a word.
HAN = "\u3400-\u9fff"
UNSPACED = f"{HAN}\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"

_SAMPLE_CHARACTERS = 2000
_WORD = re.compile(r"[^\W\d_]+")
_CODE_OR_LINK = re.compile(r"```.*?(?:```|\Z)|https?://\S+", re.DOTALL)
_KANA = ("HIRAGANA", "KATAKANA")
_MIN_CLUES = 3
_MAX_TERSE_WORDS = 2


@dataclass(frozen=True, eq=False)
class Language:
    name: str
    glue: frozenset[str]  # Words that carry no fact by themselves.
    links: frozenset[str]  # Glue that joins equals, or starts another clause.
    negations: frozenset[str]
    numbers: dict[str, int]
    ending: re.Pattern[str]  # Inflection, to be stripped.
    decimal_comma: bool


def _language(
    name: str, *, glue: str, links: str, negations: str, numbers: str = "", ending: str = "(?!)"
) -> Language:
    """`numbers` counts up from 0; "word=40" jumps, and "a/b" gives two words for a value."""
    values: dict[str, int] = {}
    value = -1
    for entry in numbers.split():
        words, _, jump = entry.partition("=")
        value = int(jump) if jump else value + 1
        values |= dict.fromkeys(words.split("/"), value)
    return Language(
        name,
        frozenset(f"{glue} {links}".split()),
        frozenset(links.split()),
        frozenset(negations.split()),
        values,
        re.compile(rf"(?<=\w\w\w)(?:{ending})$"),
        decimal_comma=name not in ("English", "Chinese", "Japanese"),
    )


def _german_compounds(numbers: dict[str, int]) -> dict[str, int]:
    """Such as "einundzwanzig" and "zweihundert"."""
    ones = {word: value for word, value in numbers.items() if 2 <= value <= 9} | {"ein": 1}
    tens = {word: value for word, value in numbers.items() if 20 <= value <= 90}
    sums = {f"{one}und{ten}": ones[one] + tens[ten] for one in ones for ten in tens}
    return sums | {
        one + scale: ones[one] * numbers[scale] for one in ones for scale in ("hundert", "tausend")
    }


ENGLISH = _language(
    "English",
    glue="""a an the this these those that it its i me my we us our you your he him his she her they them
    their there here am is are was were be been being have has had having do does did will would shall
    should can could may might must of to in on at by for from with as into onto about upon per via within
    during through than then also too just very really quite actually currently presently now still already
    indeed please any some each every all both such what when where how who whom whose if whether
    yet ok okay sure certainly absolutely well hello hi hey however therefore thus additionally moreover
    according based regarding""",
    links="and or but so because while whereas although though which since",
    negations="not no never none nothing nobody nowhere neither nor without unable avoid refrain",
    numbers="""zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen
    sixteen seventeen eighteen nineteen twenty thirty=30 forty=40 fifty=50 sixty=60 seventy=70 eighty=80
    ninety=90 hundred=100 thousand=1000 million=1000000 billion/bn=1000000000 trillion=1000000000000""",
    ending=r"(?:ie|e)?(?<![su])s|i?ed|ings?|e?ly|e|y",
)
_GERMAN = _language(
    "German",
    glue="""der die das den dem des ein eine einen einem einer eines ich du er sie es wir ihr ihre ihren ihrem
    ihrer ihnen mein meine dein deine unser unsere uns sich dies diese dieser dieses ist sind war waren bin
    sein wird werden wurde wurden hat haben habe kann können muss müssen soll darf dürfen in im an am auf aus
    bei beim mit von vom zu zum zur für um als wie auch noch schon jetzt derzeit aktuell bitte gerne sehr
    innerhalb wenn hallo""",
    links="und oder aber sondern weil dass denn",
    negations="nicht kein keine keinen keinem keiner keines nie niemals nichts niemand ohne weder",
    numbers="""null eins zwei drei vier fünf sechs sieben acht neun zehn elf zwölf dreizehn vierzehn fünfzehn
    sechzehn siebzehn achtzehn neunzehn zwanzig dreissig=30 vierzig=40 fünfzig=50 sechzig=60 siebzig=70
    achtzig=80 neunzig=90 hundert=100 tausend=1000 million/millionen/mio=1000000
    milliarde/milliarden/mrd=1000000000""",
    ending="e[nmrst]?|te?n?|s",
)
_GERMAN.numbers.update(_german_compounds(_GERMAN.numbers))
_SPANISH = _language(
    "Spanish",
    glue="""el la los las un una unos unas lo le les se me te nos yo tú usted él ella su sus tu tus mi mis
    nuestro nuestra este esta esto estos estas ese esa es son está están fue será ser sido ha han he hay
    puede pueden puedo debe de del a al en con por para como muy ya también ahora actualmente dentro si hola
    favor""",
    links="y e o u pero sino porque que aunque",
    negations="no nunca jamás nada nadie ningún ninguna ninguno ni sin tampoco",
    numbers="""cero uno dos tres cuatro cinco seis siete ocho nueve diez once doce trece catorce quince
    dieciséis diecisiete dieciocho diecinueve veinte veintiuno veintidós veintitrés veinticuatro
    veinticinco veintiséis veintisiete veintiocho veintinueve treinta=30 cuarenta=40 cincuenta=50 sesenta=60
    setenta=70 ochenta=80 noventa=90 cien/ciento=100 doscientos=200 quinientos=500 mil=1000
    millón/millones=1000000""",
    ending="[ai]d[ao]s?|[aei]r(?:án?|se)?|[aeo][sn]?|ó",
)
_FRENCH = _language(
    "French",
    glue="""le la les l un une des du de d je j tu il elle nous vous ils elles se s ce c cet cette ces mon ma
    mes votre vos notre nos son sa ses leur est sont était sera être été a ont ai avez avons peut pouvez doit
    à au aux en dans sur sous avec par pour comme très déjà aussi actuellement ne n y si bonjour""",
    links="et ou mais car que qu qui parce",
    negations="pas jamais rien aucun aucune ni sans non",
    numbers="""zéro deux=2 trois quatre cinq six sept huit neuf dix onze douze treize quatorze quinze seize
    vingt=20 trente=30 quarante=40 cinquante=50 soixante=60 cent/cents=100 mille=1000
    million/millions=1000000 milliard/milliards=1000000000""",
    ending="ée?s?|e[rsz]?|ent|era|s",
)
_PORTUGUESE = _language(
    "Portuguese",
    glue="""o a os as um uma eu você ele ela nós se seu sua seus suas meu minha este esta isso é são está
    estão foi será ser tem têm há pode podem posso deve de do da dos das em no na nos nas ao à com por pelo
    pela para como muito já também agora atualmente dentro olá favor""",
    links="e ou mas porque que embora",
    negations="não nunca jamais nada ninguém nenhum nenhuma nem sem",
    numbers="""zero dois/duas=2 três quatro cinco seis sete oito nove dez onze doze treze catorze quinze
    vinte=20 trinta=30 quarenta=40 cinquenta=50 sessenta=60 cem/cento=100 mil=1000 milhão/milhões=1000000""",
    ending="[ai]d[ao]s?|[aei]r(?:á|ão)?|[aeo][sm]?|ou",
)
_ITALIAN = _language(
    "Italian",
    glue="""il lo la i gli le l un uno una io tu lui lei noi voi si ti mi ci suo sua tuo tua mio mia questo
    questa è sono era sarà essere stato stata ha hanno ho può puoi posso deve di del della dei delle a al
    alla da dal in nel nella su sul con per come molto già anche attualmente entro se ciao""",
    links="e ed o ma perché che",
    negations="non mai niente nulla nessun nessuno nessuna né senza",
    numbers="""zero due=2 tre quattro cinque sei sette otto nove dieci undici dodici tredici quattordici
    quindici venti=20 trenta=30 quaranta=40 cinquanta=50 sessanta=60 cento=100 mille/mila=1000
    milione/milioni=1000000""",
    ending="[aiu]t[aeio]|[aei]re|[aeio]",
)
_DUTCH = _language(
    "Dutch",
    glue="""de het een ik je jij u hij zij ze we wij uw jouw mijn ons onze dit deze die is zijn was wordt
    worden werd heeft hebben heb kan kunt kunnen moet zal van in op aan bij met voor naar om te als ook nog al
    nu er binnen momenteel hallo""",
    links="en of maar omdat dat want",
    negations="niet geen nooit niets niemand zonder",
    numbers="""nul één twee drie vier vijf zes zeven acht negen tien elf twaalf dertien veertien vijftien
    twintig=20 dertig=30 veertig=40 vijftig=50 zestig=60 honderd=100 duizend=1000 miljoen=1000000""",
    ending="en?|[std]",
)
_RUSSIAN = _language(
    "Russian",
    glue="""я ты он она оно мы вы они вам вас нам мне ваш ваша ваше ваши наш мой его её их это этот эта был
    была было были будет будут быть есть может можете могу в во на с со к по о об от из у за для при как уже
    также сейчас очень же бы ли если течение пожалуйста здравствуйте""",
    links="и или а но что потому который",
    negations="не нет ни никогда ничего никто без нельзя",
    numbers="""ноль один/одна/одного два/две/двух три/трёх/трех четыре/четырёх/четырех пять/пяти шесть/шести
    семь/семи восемь/восьми девять/девяти десять/десяти двадцать/двадцати=20 тридцать/тридцати=30
    сорок/сорока=40 пятьдесят=50 сто=100 тысяча/тысячи/тысяч/тыс=1000
    миллион/миллиона/миллионов/млн=1000000""",
    ending="[ая]ми?|[оы]м|[ое]го|[ое]му|[иыео]й|[аяыи]х|ов|ая|[оыи]е|ую|[аеиу]ть?(?:ся)?|[аяыиеоуюь]",
)
_CHINESE = _language(
    "Chinese",
    glue="的 了 是 在 我 你 您 他 她 它 们 这 那 个 将 会 已 经 请 吗 呢 吧 也 都 就 很 把 被 于 为 之 内 有",
    links="和 与 及 或 但 而",
    negations="不 没 沒 未 无 無 非 勿 别",
)
_JAPANESE = _language(
    "Japanese",
    glue="",  # All hiragana is glue.
    links="と や",
    negations="ません ない なかっ なく 不 未 無 非",
)

_LATIN = (ENGLISH, _GERMAN, _SPANISH, _FRENCH, _PORTUGUESE, _ITALIAN, _DUTCH)
_BY_SCRIPT = {"Cyrillic": _RUSSIAN, "Chinese": _CHINESE, "Japanese": _JAPANESE}
# Auxiliary verbs that put the next word in time.
PAST = frozenset({"has", "have", "was", "were", "been", "fue", "sido", "été", "foi", "stato", "stata"})
FUTURE = frozenset({"will", "será", "sera", "sarà"})
# These mean "not" wherever they turn up, so they serve languages without lists and texts too short to place.
_PLAIN_NEGATIONS = """not nicht não niet nie není nejsou nije nincs inte ikke değil yok tidak belum bukan không chưa
δεν μην לא אין لا لم لن ليس ليست نیست نہیں नहीं 안 못"""
PLAIN_NEGATIONS = frozenset(_PLAIN_NEGATIONS.split())


@dataclass(frozen=True)
class Guess:
    language: Language  # The word lists that fit best; English when none does.
    script: str  # Empty without letters.
    sure: bool
    may_be_english: bool


def guess_language(text: str) -> Guess:
    words = _WORD.findall(_CODE_OR_LINK.sub(" ", text[:_SAMPLE_CHARACTERS]).casefold())
    script = "Latin" if words and all(map(str.isascii, words)) else _main_script("".join(words))
    if script != "Latin":
        return Guess(_BY_SCRIPT.get(script, ENGLISH), script, sure=False, may_be_english=not script)
    # Single letters are as likely to be variables or the tail of a contraction.
    distinct = {word for word in words if len(word) > 1 or not word.isascii()}
    clues = {
        known: len(distinct & known.glue) + len(distinct & known.negations) + _spells_number(distinct, known)
        for known in _LATIN
    }
    best, second = sorted(_LATIN, key=lambda known: -clues[known])[:2]
    sure = clues[best] >= max(_MIN_CLUES, 2 * clues[second])
    # A sentence without a single English glue word is in a language that has no lists.
    unlisted = not clues[best] and (len(words) > _MAX_TERSE_WORDS or not "".join(words).isascii())
    return Guess(best, script, sure, may_be_english=best is ENGLISH and not unlisted)


def _spells_number(words: set[str], language: Language) -> bool:
    """Short number words are often other words in another language: "once", "elf"."""
    return any(len(word) > 4 and word in language.numbers for word in words)


def _main_script(letters: str) -> str:
    scripts: Counter[str] = Counter()
    for letter, count in Counter(letters).items():
        name = re.split("[ -]", unicodedata.name(letter, "?"))[0]
        # Latin names and terms turn up in every script, and take more letters.
        scripts["CJK" if name in _KANA else name] += count * (1 if name == "LATIN" else 3)
    main = max(scripts, key=scripts.__getitem__, default="")
    if main == "CJK":
        return "Japanese" if re.search("[\u3041-\u30ff]", letters) else "Chinese"
    return main.title()
