"""The Spanish and English words for days, in lower case and without accents."""


def _numbered(groups: str, start: int) -> dict[str, int]:
    return {
        name.replace("_", " "): number
        for number, group in enumerate(groups.split(), start)
        for name in group.split("|")
    }


def _compounds(tens: dict[str, int], units: dict[str, int]) -> dict[str, int]:
    return {
        f"{ten}{joint}{unit}": high + low
        for ten, high in tens.items()
        for unit, low in units.items()
        for joint in "- "
        if low < 10 and high + low <= 31
    }


WEEKDAYS = _numbered(
    "monday|lunes tuesday|martes wednesday|miercoles thursday|jueves friday|viernes "
    "saturday|sabado sunday|domingo",
    0,
)
SHORT_WEEKDAYS = _numbered(
    "mon|lun tue|tues|mar wed|weds|mie|mier thu|thur|thurs|jue fri|vie sat|sab sun|dom", 0
)
MONTHS = _numbered(
    "january|enero|jan|ene february|febrero|feb march|marzo|mar april|abril|apr|abr may|mayo "
    "june|junio|jun july|julio|jul august|agosto|aug|ago september|septiembre|setiembre|sep|sept "
    "october|octubre|oct november|noviembre|nov december|diciembre|dec|dic",
    1,
)

_TENS = {"twenty": 20, "thirty": 30}
_ENGLISH = _numbered(
    "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen "
    "sixteen seventeen eighteen nineteen",
    1,
)
_SPANISH = _numbered(
    "uno dos tres cuatro cinco seis siete ocho nueve diez once doce trece catorce quince dieciseis "
    "diecisiete dieciocho diecinueve veinte veintiuno|veintiun veintidos veintitres veinticuatro "
    "veinticinco veintiseis veintisiete veintiocho veintinueve treinta treinta_y_uno|treinta_y_un",
    1,
)
_RANKS = _numbered(
    "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth "
    "fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth",
    1,
)
CARDINALS = _ENGLISH | _TENS | _compounds(_TENS, _ENGLISH) | _SPANISH
ORDINALS = _RANKS | _compounds(_TENS, _RANKS) | {"thirtieth": 30, "primero": 1}
ARTICLES = {"a": 1, "un": 1, "una": 1}

OFFSETS = _numbered(
    "day_before_yesterday|anteayer|antier|antes_de_ayer "
    "yesterday|last_night|ayer|anoche "
    "today|tonight|this_morning|this_afternoon|this_evening|hoy|esta_manana|esta_tarde|esta_noche "
    "tomorrow|tomorow|tommorow|tommorrow|tmrw|tmr|manana|mnn "
    "day_after_tomorrow|pasado_manana|pasadomanana",
    -2,
)
