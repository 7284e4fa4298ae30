"""Numbers by value, and units by what they measure."""

import contextlib
import re
from decimal import Decimal
from typing import NamedTuple

from babel.numbers import NumberFormatError, parse_decimal

# For each dimension, its units' sizes and spellings. Months and years are no fixed number of days.
_UNITS = {
    "duration": {
        "0.001": "ms millisecond milliseconds",
        "1": "s sec secs second seconds sekunde sekunden segundo segundos seconde secondes секунд 秒",
        "60": "min mins minute minutes minuten minuto minutos minuti минут минуты 分钟 分",
        "3600": "h hr hrs hour hours stunde stunden hora horas heure heures ore час часа часов 小时 時間",
        "86400": "day days tag tage tagen día días dia dias jour jours giorni день дня дней 天 日",
        "604800": "week weeks woche wochen semana semanas semaine semaines неделя недели недель 周 週間",
    },
    "months": {
        "1": "month months monat monate monaten mes meses mois mesi месяц месяца месяцев 个月",
        "12": "year years yr yrs jahr jahre jahren año años ans anos anni год года лет 年",
    },
    "length": {
        "0.001": "mm millimeter millimeters millimetre millimetres",
        "0.01": "cm centimeter centimeters centimetre centimetres",
        "1": "m meter meters metre metres metros м 米",
        "1000": "km kilometer kilometers kilometre kilometres kilómetros км 公里",
        "0.0254": "inch inches",
        "0.3048": "ft foot feet",
        "1609.344": "mi mile miles",
    },
    "mass": {
        "0.000001": "mcg μg microgram micrograms",
        "0.001": "mg milligram milligrams milligramm miligramos мг 毫克",
        "1": "g gram grams gramm gramos г 克",
        "1000": "kg kilo kilos kilogram kilograms kilogramm кг 公斤",
        "28.35": "oz ounce ounces",
        "453.6": "lb lbs pound pounds",
    },
    "volume": {
        "1": "ml milliliter milliliters millilitre millilitres мл 毫升",
        "1000": "l liter liters litre litres litros",
        "5": "tsp teaspoon teaspoons",
        "15": "tbsp tablespoon tablespoons",
    },
    "data": {
        "1": "byte bytes",
        "1e3": "kb kilobyte kilobytes",
        "1e6": "mb megabyte megabytes",
        "1e9": "gb gigabyte gigabytes",
        "1e12": "tb terabyte terabytes",
    },
    "speed": {"1": "km/h kph kmh", "1.609344": "mph"},
    "percent": {"1": "% percent pct prozent процента процентов"},
    "degrees": {"1": "° degree degrees grad grados degrés градуса градусов 度"},
    "celsius": {"1": "°c celsius"},
    "fahrenheit": {"1": "°f fahrenheit"},
    "dollars": {"1": "$ usd dollar dollars dólares долларов 美元 ドル", "0.01": "¢ cent cents"},
    "euros": {"1": "€ eur euro euros евро 欧元"},
    "pounds": {"1": "£ gbp"},
    "yen": {"1": "¥ jpy cny rmb yen yuan 円 元"},
    "rupees": {"1": "₹ inr rupee rupees"},
    "rubles": {"1": "₽ rub руб рубля рублей"},
}
CURRENCY_SIGNS = "$€£¥₹₽"
# What a unit may also stand for: "22 degrees" leaves open which, and a pound is also money.
_OTHER_READINGS = {"celsius": "degrees", "fahrenheit": "degrees"}
_MONEY_POUNDS = ("pound", "pounds")
_CJK_DIGITS = dict(zip("零〇一二两三四五六七八九", (0, 0, 1, 2, 2, 3, 4, 5, 6, 7, 8, 9), strict=True))
_CJK_SCALES = {"十": 10, "百": 100, "千": 1000, "万": 10**4, "亿": 10**8, "億": 10**8}
CJK_NUMERALS = _CJK_DIGITS | _CJK_SCALES
# Anything longer is a serial number.
_MAX_DIGITS = 24


class Unit(NamedTuple):
    dimension: str
    size: Decimal


UNITS = {
    word: Unit(dimension, Decimal(size))
    for dimension, sizes in _UNITS.items()
    for size, words in sizes.items()
    for word in words.split()
}


def parse_digits(text: str, decimal_comma: bool) -> Decimal | None:
    """The value of digits with separators. None for versions, addresses and long serial numbers."""
    if len(text) <= _MAX_DIGITS:
        # India groups digits in twos: 1,00,000.
        for locale in ("de", "en", "en_IN") if decimal_comma else ("en", "de", "en_IN"):
            with contextlib.suppress(NumberFormatError):
                return parse_decimal(re.sub("[ ']", "", text), locale, strict=True)
    return None


def parse_cjk(text: str) -> Decimal:
    """Digit by digit, as in a year, or with scales: 二百五十 is 2 × 100 + 5 × 10."""
    if all(character in _CJK_DIGITS for character in text):
        return Decimal("".join(str(_CJK_DIGITS[character]) for character in text))
    terms: list[int] = []
    for part in (CJK_NUMERALS[character] for character in text):
        smaller = 0
        while terms and terms[-1] < part:
            smaller += terms.pop()
        terms.append(part * (smaller or 1))
    return Decimal(sum(terms))


def quantity_keys(amount: Decimal, unit_name: str) -> tuple[str, frozenset[str]]:
    """A key that equal quantities share, and the keys of what else this one may stand for."""
    bare = _plain(amount)
    if not unit_name:
        return bare, frozenset()
    unit = UNITS[unit_name]
    other = "pounds" if unit_name in _MONEY_POUNDS else _OTHER_READINGS.get(unit.dimension)
    also = [bare, f"{bare} {other}"] if other else [bare]
    return f"{_plain(amount * unit.size)} {unit.dimension}", frozenset(also)


def _plain(value: Decimal) -> str:
    return f"{value.normalize() + 0:f}"
