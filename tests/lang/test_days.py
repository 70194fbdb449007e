import random
import subprocess
import sys
from datetime import date, timedelta

import pytest
from babel.dates import format_date

from recado import User
from recado.lang.days import find_days, read_day

MONDAY, TUESDAY, WEDNESDAY = date(2027, 1, 4), date(2027, 1, 5), date(2027, 1, 6)
SATURDAY, SUNDAY = date(2027, 1, 9), date(2027, 1, 10)
LOCALES = ["es", "es_MX", "en", "en_GB", "pt", "pt_PT", "fr", "fr_CA", "de", "de_AT", "it"]
ANA = User("ana", locale="es")

# Under each day: the readings (in 2027 unless they say), then the phrases that have them.
PHRASES = {
    WEDNESDAY: {
        "01-06": "hoy|today|tonight|esta mañana|esta tarde|hoy mismo|this Wednesday|el 6"
        "|hoy a la noche|tonight at 8",
        "01-07": "mañana|manana|MAÑANA!|tomorrow|tmrw|mañana por la mañana|el día de mañana"
        "|tomorrow morning|mañana jueves|mañana a las 10|tomorrow at 3pm|jueves|in a day"
        "|the day before Friday"
        "|mañana temprano|mañana de mañana|para mañana, por favor",
        "01-08": "pasado mañana|the day after tomorrow|viernes|el viernes|este viernes|on Friday"
        "|Fri|this fri|vie.|this coming Friday|el próximo viernes|el viernes que viene|en dos días"
        "|in 2 days|2 days from now|viernes por la mañana|la mañana del viernes|viernes de mañana"
        "|Friday 8|viernes 8 de enero|Friday, January 8th, 2027|Fri 8 Jan|viernes (2027-01-08)"
        "|viernes 10 de la mañana|viernes a las 15:30|Friday 3 pm|2027/01/08|2027-01-08T00:00:00"
        "|8-jan|the 8th|8th|8|el día 8|el ocho|el 8 de este mes|viernes 08/01|Friday this week"
        "|Friday at 3 p.m.|el viernes a las 9 y media|Friday 3 in the afternoon|Friday from 9 to 12"
        "|Friday 9-11am|Friday after 3|Friday at a quarter to ten|viernes de 9 a 12",
        "01-09": "sábado|sabado|Saturday|two days after tomorrow|dentro de tres días",
        "01-12": "martes|al martes|Tuesday|next Tuesday|next tue|el martes próximo|mar"
        "|el martes de la semana que viene|Tuesday next week|next week on Tuesday|martes 12",
        "01-13": "next Wednesday|el miércoles que viene|in a week|en una semana|a week from today"
        "|in one week's time|13/01|01/13|13.01.2027|13-01-27",
        "01-14": "a week from tomorrow|el jueves de la próxima semana",
        "01-15": "15 de enero|quince de enero|January 15|Jan. 15|15 January 2027"
        "|the 15th of January"
        "|15 de enero del 2027|15/1/2027|el próximo 15 de enero|January the fifteenth"
        "|a week from Friday",
        "01-21": "January twenty first|the twenty-first of January|veintiuno de enero",
        "01-27": "in twenty one days|en 3 semanas|en veintiún días",
        "01-31": "el treinta y uno de enero|el 31|the last day of the month",
        "02-01": "el primero de febrero|1º de febrero|1.º de febrero|1ro de febrero|February 1st"
        "|el 1",
        "02-08": "el 8 del mes que viene|the 8th of next month",
        "03-05": "5 mar|Mar 5",
        "02-06": "in a month|dentro de un mes",
        "02-05": "the first Friday of February|el primer viernes del mes que viene",
        "01-29": "the last Friday of the month",
        "02-28": "the last day of February|el último día del mes que viene",
        "01-10": "dos días después del viernes",
        "03-25": "25 del 3|25 March 27",
        "01-06 01-07": "tonight at 1",
        "01-19": "by January 19|until the 19th|hasta el 19|“January 19”|January 19 (Tuesday)"
        "|martes (19 de enero)|a partir del 19 de enero",
        "02-17": "next month on the 17th|el mes que viene, el 17|the 17th in February",
        "01-18 01-19": "January 19 (Monday)",
        "2026-12-31 12-31": "Thursday, December 31",
        "01-08 12-10": "Friday 10-12",
        "04-04": "04/04",
        "01-05": "ayer|yesterday|anoche|this past Tuesday|el pasado 5 de enero|el 5 de enero pasado"
        "|5 de enero de este año",
        "01-04": "anteayer|antes de ayer|hace dos días|2 days ago",
        "01-01": "last Friday|el viernes pasado",
        "2026-12-08": "el 8 del mes pasado",
        "2028-01-05": "5 de enero",
        "2028-01-15": "15 de enero del año que viene|January 15 next year",
        "2028-02-29": "29 de febrero",
        "1999-12-25": "25/12/99",
        "01-06 01-13": "miércoles|Wednesday",
        "01-08 01-15": "next Friday",
        "03-04 04-03": "03/04|3/4/2027|03-04-2027",
        "01-13 01-14": "en ocho días",
        "01-20 01-21": "en quince días",
        "01-07 01-08": "mañana viernes|jueves 8 de enero|Thursday 8",
        "01-04 02-01 02-04": "Monday the 4th",
        "01-11 01-12": "lunes, martes|del lunes al martes",
        "2026-12-28 01-04": "last Monday|el lunes pasado",
        "": "|pronto|soon|ASAP|next week|la semana que viene|el fin de semana|enero|January 2027"
        "|0|32"
        "|31 de febrero|29 de febrero de 2027|13/13|2027-02-30|martes o jueves|not Friday"
        "|por la mañana|la mañana|los martes|martes (31 de febrero)|25 3|5 March 24"
        "|once|due|las 5|May 3 1030"
        "|2027-01-08T23:00:00-05:00|in 1.5 weeks|-3 days|+1",
    },
    MONDAY: {
        "01-05": "martes|this Tuesday|el próximo martes",
        "01-05 01-12": "next Tuesday",
        "01-11": "next Monday|el lunes que viene",
        "01-10": "domingo|Sunday",
    },
    TUESDAY: {"01-05 01-12": "martes|el martes", "01-05": "hoy martes|este martes"},
    SATURDAY: {"01-12": "martes|next Tuesday|Tuesday next week", "01-10 01-17": "next Sunday"},
    SUNDAY: {
        "01-11": "lunes|mañana",
        "01-12": "next Tuesday",
        "01-11 01-18": "next Monday",
        "01-12 01-19": "Tuesday next week",
        "01-05 01-12": "Tuesday this week",
    },
    date(2027, 12, 31): {
        "2028-01-01": "mañana|sábado|el 1|1 de enero|next month on the 1st",
        "12-31": "31 de diciembre",
    },
    date(2027, 2, 27): {"03-30": "el 30", "03-01": "pasado mañana", "": "el 30 de este mes"},
    date(2028, 2, 28): {"2028-02-29": "tomorrow|by the 29th|the last day of the month"},
}


def days(text):
    return [date.fromisoformat(each if len(each) > 5 else f"2027-{each}") for each in text.split()]


@pytest.mark.parametrize(
    ("today", "readings", "phrases"),
    [(today, *row) for today, rows in PHRASES.items() for row in rows.items()],
    ids=lambda value: str(value)[:20],
)
def test_a_phrase_has_exactly_these_readings(today, readings, phrases):
    read = {phrase: read_day(phrase, today) for phrase in phrases.split("|")}
    assert read == dict.fromkeys(read, days(readings))


@pytest.mark.parametrize(
    "phrase",
    [
        "the Friday after next",
        "a week on Friday",
        "Friday in two weeks",
        "Friday week",
        "the following Friday",
        "before Friday",
        "any day except Friday",
        "every Friday",
        "el otro viernes",
        "el viernes de la otra semana",
        "de hoy en ocho",
        "en 3 días hábiles",
        "en una semana y media",
    ],
)
def test_a_day_that_other_words_shift_is_not_read_as_if_they_were_absent(phrase):
    assert read_day(phrase, WEDNESDAY) == []
    assert [each.readings for each in find_days(f"ok, {phrase}!", ANA, WEDNESDAY)] == [[]]


@pytest.mark.parametrize(
    ("message", "found"),
    [
        ("pasá la silla del martes al viernes por la mañana", "01-08 01-12"),
        ("no, el viernes", "01-08"),
        ("cambia la entrega al 12 de enero", "01-12"),
        ("y el otro el viernes de 9 a 12", "01-08"),
        ("the second on Friday", "01-08"),
        ("Move order 1234 to Friday at 10:30.", "01-08"),
        ("I ordered 3 days ago 5 chairs", "01-03"),
        ("I may one day buy SKU-12/5 for 3.50", ""),
        ("llega en la mañana, junto al mar", ""),
        ("el viernes a media mañana", "01-08"),
        ("manda el 18 de marzo, 4 sillas", "03-18"),
        ("el mes que viene, el 22, si se puede", "02-22"),
        ("Seat 4 on June 9th, or 6 on June 11", "06-09 06-11"),
        ("I need the van for 3 days starting on April 2", "04-02"),
        ("mejor el veintidós", "01-22"),
        ("el 20 o el 21 de abril", "01-20 04-20 04-21"),
        ("el viernes 2 cajas a la calle 16 de Septiembre", "01-08"),
        ("Leave it on the 4th floor at 9 West 20th Street, we are open 24/7", ""),
        ("Come on March 9th floor 2 is open", "03-09"),
    ],
)
def test_days_are_found_in_running_text(message, found):
    readings = [day for each in find_days(message, ANA, WEDNESDAY) for day in each.readings]
    assert sorted(readings) == days(found)


@pytest.mark.parametrize(
    ("code", "phrases"),
    [
        (
            "pt",
            "depois de amanhã|sexta|6a feira|nesta sexta à tarde|daqui a dois dias|dia 8 às 15h",
        ),
        (
            "fr",
            "après-demain|ce vendredi|le 8|dans deux jours|vendredi de 9h à 12h|le huit janvier",
        ),
        ("de", "übermorgen|Freitagabend|am 8.|8. Jan.|kommenden Freitag um halb drei|in 2 Tagen"),
        ("it", "dopodomani|venerdì mattina|l'otto gennaio|tra due giorni|il giorno 8 alle 15"),
    ],
)
def test_a_day_is_read_in_each_language_whatever_the_users_locale(code, phrases):
    for phrase in phrases.split("|"):
        assert read_day(phrase, WEDNESDAY, code) == days("01-08"), phrase
        assert read_day(phrase, WEDNESDAY, "en") == days("01-08"), phrase


@pytest.mark.parametrize(
    ("code", "readings", "phrases"),
    [
        ("it", "03-08", "all'8 marzo|dall’8 marzo|entro l'8 marzo|fino all'otto marzo|l'8.03"),
        ("it", "01-07", "domani all'una|domani alle 15,30"),
        ("fr", "01-20", "jusqu'au 20|« dès le 20 janvier »|d'ici le 20|mercredi 20.01"),
        ("de", "03-04", "bis zum 4. März|ab dem 4. 3.|04.03.2027|4. 3. 2027|vom 4.3."),
        ("de", "01-08", "Freitag 10.30|spätestens Freitag"),
        ("pt", "01-08", "sexta às 15|até sexta|sexta das 15 às 17"),
        ("pt", "01-11", "segunda|segunda à tarde|a partir de segunda"),
        ("pt", "02-01", "a primeira segunda de fevereiro"),
        ("en", "03-04 04-03", "04.03.2027"),
    ],
)
def test_a_phrase_has_exactly_these_readings_in_its_own_language(code, readings, phrases):
    read = {phrase: read_day(phrase, WEDNESDAY, code) for phrase in phrases.split("|")}
    assert read == dict.fromkeys(read, days(readings))


@pytest.mark.parametrize(
    "phrase",
    [
        "18 to 21 March",
        "March 18 to 21",
        "18, 19 March",
        "del 18 al 21 de marzo",
        "de 18 a 21 de março",
        "du 18 au 21 mars",
        "18.–21. März",
        "dall'8 all'11 marzo",
    ],
)
def test_several_days_are_never_read_as_one_of_them(phrase):
    assert len(read_day(phrase, WEDNESDAY)) != 1


@pytest.mark.parametrize(
    ("locale", "message", "found"),
    [
        ("it", "Puoi spostare la consegna dell'11 all'8 marzo?", "01-11 03-08 03-11"),
        ("it", "Sei in via 4 Novembre, al 2° piano?", ""),
        ("pt", "É a quarta vez que peço a segunda opção", ""),
        ("fr", "Je préfère vendredi 22.01, au 5 rue Pasteur", "01-22"),
        ("de", "Ich bin den ganzen Morgen da, aber erst am 9. 3.", "03-09"),
    ],
)
def test_days_are_found_in_the_running_text_of_each_language(locale, message, found):
    mentions = find_days(message, User("ana", locale=locale), WEDNESDAY)
    assert sorted(day for each in mentions for day in each.readings) == days(found)


def test_one_language_loads_no_other():
    program = """
import sys
from recado import User
from recado.lang.days import find_days, read_day
sys.addaudithook(lambda event, args: event == "open" and print(args[0]))
assert read_day("next Friday at 3 pm", User("ana").today())
assert not find_days("Where is my order?", User("ana"))
"""
    opened = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert [each[-12:] for each in opened if each.endswith("days.toml")] == ["en/days.toml"]


def test_mar_is_tuesday_or_march_to_a_spanish_speaker():
    assert read_day("mar 12", WEDNESDAY, "es") == days("01-12 03-12")


@pytest.mark.parametrize("seed", range(4))
def test_a_day_written_in_any_common_way_is_never_read_as_only_another(seed):
    chance = random.Random(seed)
    for _ in range(100):
        today = date(2026, 1, 1) + timedelta(chance.randrange(3000))
        ahead = chance.choice([chance.randrange(7), chance.randrange(360)])
        day, locale = today + timedelta(ahead), chance.choice(LOCALES)
        clear = [format_date(day, style, locale) for style in ("full", "long")]
        clear += [f"in {ahead} days", f"en {ahead} días", format_date(day, "d MMMM", locale)]
        doubtful = [format_date(day, style, locale) for style in ("medium", "short")]
        doubtful += [f"{day:%d/%m}", f"{day:%m/%d}"]
        doubtful += [format_date(day, "EEEE", locale)] if ahead < 7 else []
        for phrase in clear:
            assert read_day(chance.choice([phrase, phrase.upper()]), today, locale[:2]) == [day], (
                phrase
            )
        for phrase in doubtful:
            assert day in read_day(phrase, today, locale[:2]), (phrase, today)


def test_any_jumble_of_day_words_is_read_without_an_error():
    chance = random.Random(0)
    words = "|".join(PHRASES[WEDNESDAY].values()).replace("|", " ").split()
    words += ["0000-01-01", "9999-12-31", "0001", "9999", "٣", "²", "999"]
    for _ in range(1000):
        readings = read_day(" ".join(chance.choices(words, k=chance.randrange(1, 6))), WEDNESDAY)
        assert readings == sorted(set(readings))
