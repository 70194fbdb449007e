import random
from datetime import datetime, time, timedelta
from zoneinfo import ZoneInfo

import pytest
from babel.dates import format_datetime

from recado import User
from recado.lang.days import find_times, read_moment

NOW = datetime(2027, 1, 6, 10, 20, 30, tzinfo=ZoneInfo("Europe/Madrid"))  # A Wednesday.

# Under each language: the readings, as the day of January and the time, then their phrases.
PHRASES = {
    "en": {
        "08 09:30": "Friday at half past 9 in the morning|Friday morning at 9:30|Fri 09:30"
        "|9.30 a.m. on the 8th|Friday, January 8, 2027, 9:30 AM|in 2 days at nine thirty am",
        "08 15:00": "Friday 3 in the afternoon|Friday at 3 p.m.|Friday at 1500|2027-01-08 at 3pm",
        "06 12:20": "in two hours|2 hours from now|in 120 minutes",
        "06 11:50": "in an hour and a half|in 1 hour 30 minutes|in 1h30",
        "06 20:00": "tonight at 8|8 pm|this evening at eight o'clock",
        "07 01:00": "tonight at 1|1 am tonight|at 1 am",
        "07 00:00": "midnight|tonight at midnight",
        "07 10:00": "tomorrow at 10:00",
        "07 11:45": "tomorrow at a quarter to noon",
        "06 17:00|07 05:00": "at 5|5 o'clock",
        "06 22:00|07 10:00": "at 10:00",
        "07 05:30|07 17:30": "tomorrow at 5:30|tomorrow at half past five",
        "08 00:00|09 00:00": "Friday at midnight",
        "08 15:00|15 15:00": "next Friday at 3 pm",
        "": "tomorrow|tomorrow morning|Friday 15|15|Friday 8 in the morning|2027-01-08|soon"
        "|Friday from 9 to 12|tomorrow at 10 to 11|tomorrow after 3 pm|tomorrow at 3 or 4 pm"
        "|Friday at 5 pm EST|tomorrow at 25:00|tomorrow at 13 am|not at 5 pm|next week at 5 pm"
        "|February 30 at 5 pm|tomorrow at half 8|tomorrow in two hours|January 12 to 15",
    },
    "es": {
        "07 17:00": "mañana a las cinco de la tarde|mañana por la tarde a las 5|mañana 17hs",
        "07 09:50": "mañana a las 10 menos 10 de la mañana|mañana a las diez para las diez am",
        "06 13:15": "a la una y cuarto de la tarde",
        "06 10:50": "dentro de media hora",
        "15 20:00": "el 15 a las 8pm",
        "07 09:30|07 21:30": "mañana a las 9 y media",
    },
    "pt": {
        "07 15:30": "amanhã às 15h30|amanhã às três e meia da tarde",
        "08 12:30": "depois de amanhã ao meio-dia e meia",
        "06 12:20": "daqui a duas horas",
        "08 15:00": "sexta às 15|sexta as 15",
        "20 15:00": "dia 20 às 15h|dia 20 para as 15h",
    },
    "fr": {
        "07 09:00": "demain à 9h|demain matin à neuf heures",
        "07 16:45": "demain à cinq heures moins le quart de l'après-midi|demain à 16 heures 45",
        "06 12:20": "dans deux heures",
        "07 05:00|07 17:00": "demain à 5h",
    },
    "de": {
        "07 14:30": "morgen um halb drei nachmittags|morgen um 14.30 Uhr|am 7.1. um 14 Uhr 30",
        "07 15:25": "morgen Nachmittag um fünf vor halb vier",
        "06 07:00": "heute Morgen um 7",
        "08 20:00": "Freitagabend um 8|08.01.2027, 20:00|Freitag 20.00",
        "07 05:45|07 17:45": "morgen um dreiviertel 6",
    },
    "it": {
        "07 09:00": "domattina alle 9",
        "06 20:30": "stasera alle 8 e mezza",
        "20 14:00": "il 20 alle 14|il venti alle due del pomeriggio",
        "06 10:50": "fra mezz'ora",
        "08 13:30": "all'8 gennaio all'una e mezza di pomeriggio|venerdì alle 13,30",
    },
}


@pytest.mark.parametrize(
    ("code", "readings", "phrases"),
    [(code, *row) for code, rows in PHRASES.items() for row in rows.items()],
    ids=lambda value: value[:17],
)
def test_a_phrase_has_exactly_these_readings(code, readings, phrases):
    read = {
        phrase: "|".join(f"{each:%d %H:%M}" for each in read_moment(phrase, NOW, code))
        for phrase in phrases.split("|")
    }
    assert read == dict.fromkeys(read, readings)


@pytest.mark.parametrize("locale", ["en", "en_GB", "es", "es_MX", "pt", "fr", "de", "it"])
def test_a_time_written_as_a_locale_writes_it_is_never_read_as_only_another(locale):
    chance = random.Random(locale)
    for _ in range(100):
        moment = datetime(2027, 1, 7) + timedelta(minutes=chance.randrange(500_000))
        phrase = format_datetime(moment, "short", locale=locale)
        assert moment in read_moment(phrase, NOW, locale[:2]), phrase


def test_any_jumble_of_time_words_is_read_without_an_error():
    chance = random.Random(0)
    for code, rows in PHRASES.items():
        words = "|".join(rows.values()).replace("|", " ").split()
        words += ["0001-01-01", "9999-12-31", "0", "24", "999", "24:59", "٣", "-", "."]
        for _ in range(300):
            phrase = " ".join(chance.choices(words, k=chance.randrange(1, 7)))
            assert len(readings := read_moment(phrase, NOW, code)) == len(set(readings))


@pytest.mark.parametrize(
    ("message", "found"),
    [
        ("Can you move it to Friday at 5?", [[time(5), time(17)]]),
        ("Tonight, please. A table for 4 at 8.", [[time(20)]]),
        ("Good morning! Book me in at 5:30 pm", [[time(17, 30)]]),
        ("Any time between 2 and 4 pm works", [[]]),
        ("I paid $5.30 for 2 of SKU-10:30 on the 5th", []),
    ],
)
def test_times_are_found_in_running_text(message, found):
    assert [each.readings for each in find_times(message, User("ana"))] == found
