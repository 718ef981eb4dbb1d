"""Invents the values that fill the templates' slots."""

import calendar
import random
import re
import string
from collections import defaultdict
from collections.abc import Callable
from itertools import islice

import wordfreq

from training import dictionaries
from training.addresses import Addresses
from training.examples import THING, UNSURE, Example
from training.locales import Fakers
from training.people import People

Invent = Callable[[str], str]  # from a language to a value


class Values:
    def __init__(self, rng: random.Random, labelled: list[Example]) -> None:
        self._rng = rng
        self._fakers = Fakers(rng)
        self._seen = defaultdict(list)
        for example in labelled:
            for text, label in example.parts():
                if label and not text.islower():
                    self._seen[example.language, label].append(text)
        self.people = People(rng, self._seen)
        self.addresses = Addresses(rng, self._fakers, self._listed_place, self._noun)

        lists = {"ja": dictionaries.japanese(), "zh": dictionaries.chinese()}
        lists["ko"] = dictionaries.korean()
        self._words = _common_words("en")
        self._nouns = {name: _common_nouns(words["noun"], name) for name, words in lists.items()}
        self._nouns["de"] = [word.title() for word in _common_words("de")]
        self._rare_nouns = {name: _short(words["noun"]) for name, words in lists.items()}
        self._places = {name: _short(words["place"]) for name, words in lists.items()}
        self._places["en"] = list(dictionaries.places()["town"])[-2500:]

    def slots(self) -> dict[str, tuple[Invent, str | None]]:
        """How to fill each slot, and the label that its value gets."""
        rng, people = self._rng, self.people
        return {
            "person": (people.any, "PERSON"),
            "full": (people.full, "PERSON"),
            "given": (people.given, "PERSON"),
            "family": (people.family, "PERSON"),
            "foreign": (people.foreign, "PERSON"),
            "short": (people.short, "PERSON"),
            "formal": (people.formal, "PERSON"),
            "initials": (lambda _: ".".join(self._run(string.ascii_uppercase, 2, 3)), "PERSON"),
            "username": (self.username, "USERNAME"),
            "address": (self.addresses.whole, "STREET_ADDRESS"),
            "street": (self.addresses.street, "STREET_ADDRESS"),
            "road": (self.addresses.road, "STREET_ADDRESS"),
            "email": (lambda _: f"{self.username()}@{self._word()}.com", UNSURE),
            "city": (self.city, "LOCATION"),
            "country": (self._fake("country"), "LOCATION"),
            "org": (self.organization, "ORGANIZATION"),
            "noun": (self._noun, THING),
            "title_words": (lambda _: " ".join(self._some_words()).title(), THING),
            "class_name": (self._class_name, THING),
            "capitals": (lambda _: self._run(string.ascii_uppercase, 3, 3), THING),
            "job": (self._fake("job"), None),
            "phone": (self._fake("phone_number"), None),
            "ip": (self._fake("ipv4"), None),
            "url": (lambda _: f"https://{self._word()}.com/{self._identifier()}", None),
            "date": (self._date, None),
            "iso_date": (lambda _: self._date("iso"), None),
            "time": (lambda _: ":".join(f"{rng.randrange(n):02}" for n in (24, 60, 60)), None),
            "year": (lambda _: str(rng.randint(1950, 2030)), None),
            "small": (lambda _: str(rng.randint(1, 40)), None),
            "number": (lambda _: str(rng.randrange(10 ** rng.randint(1, 5))), None),
            "digits": (lambda _: self._run(string.digits, 5, 13), None),
            "hex": (lambda _: self._run("0123456789abcdef", 6, 32), None),
            "code": (self._code, None),
            "formula": (self._formula, None),
            "variable": (lambda _: rng.choice("ABCDEPQXYabcfgnxyk"), None),
            "word": (self._word, None),
            "identifier": (self._identifier, None),
            "pipe": (lambda _: "|", None),
        }

    def username(self, _language: str = "en") -> str:
        return self.people.username(self._words)

    def city(self, language: str) -> str:
        roll = self._rng.random()
        if roll < 0.4 and (seen := self._seen[language, "LOCATION"]):
            return self._rng.choice(seen)
        if roll < 0.8 and language in self._places:
            return self._listed_place(language)
        return self._fakers.local(language).city()

    def organization(self, language: str) -> str:
        if self._rng.random() < 0.6 and (seen := self._seen[language, "ORGANIZATION"]):
            return self._rng.choice(seen)
        company = self._fakers.local(language).company()
        if re.fullmatch(r"\w+, \w+ and \w+|\w+-\w+", company):  # or else it reads as people
            company += self._rng.choice([" LLP", " Inc.", " Ltd"])
        return company

    def _listed_place(self, language: str) -> str:
        return self._rng.choice(self._places[language])

    def _fake(self, method: str) -> Invent:
        return lambda language: getattr(self._fakers.local(language), method)()

    def _date(self, language: str) -> str:
        rng = self._rng
        year, month, day = rng.randint(1940, 2030), rng.randint(1, 12), rng.randint(1, 28)
        name = calendar.month_name[month]
        local = {
            "en": [f"{name} {day}, {year}", f"{day} {name} {year}", f"{month}/{day}/{year}"],
            "de": [f"{day}.{month}.{year}"] * 2,
            "ja": [f"{year}年{month}月{day}日"] * 2,
            "zh": [f"{year}年{month}月{day}日"] * 2,
            "ko": [f"{year}년 {month}월 {day}일", f"{year}. {month}. {day}."],
        }
        return rng.choice([f"{year}-{month:02}-{day:02}", *local.get(language, [])])

    def _run(self, characters: str, shortest: int, longest: int) -> str:
        return "".join(self._rng.choices(characters, k=self._rng.randint(shortest, longest)))

    def _code(self, _language: str) -> str:
        letters, digits = self._run(string.ascii_uppercase, 1, 3), self._run(string.digits, 2, 7)
        mixed = self._run(string.ascii_uppercase + string.digits, 6, 6)
        return self._rng.choice([letters + digits, f"{letters}-{digits}", mixed])

    def _noun(self, language: str) -> str:
        """Chinese, Japanese and Korean join nouns into compounds, many of which look like names."""
        pick, common = self._rng.choice, self._nouns.get(language, self._words)
        if language not in self._rare_nouns or self._rng.random() < 0.5:
            return pick(common)
        return pick([pick(self._rare_nouns[language]), pick(common) + pick(common)])

    def _formula(self, _language: str) -> str:
        f, n = self._rng.choice("fghPFT"), self._rng.randint(0, 99)
        x, y = self._rng.sample("abcijkmnrstxyzAB", 2)
        terms = [
            x,
            str(n),
            f"{f}({x})",
            f"[{x}, {y}]",
            f"({x}, {y})",
            f"{x}_{y}",
            f"O({x} log {x})",
        ]
        claims = [f"{f}'({x}) = {n}", f"${x}^2 + {n}{y}$", f"|{x} - {n}| < {y}"]
        return self._rng.choice([*terms, *claims, f"`{self._identifier()}`"])

    def _word(self, _language: str = "en") -> str:
        return self._rng.choice(self._words)

    def _some_words(self) -> list[str]:
        return self._rng.choices(self._words, k=self._rng.choice([1, 2, 2, 3]))

    def _identifier(self, _language: str = "en") -> str:
        first, *rest = words = self._some_words()
        camel = first + "".join(word.title() for word in rest)
        return self._rng.choice(["_".join(words), "_".join(words), "-".join(words), camel])

    def _class_name(self, _language: str) -> str:
        ending = self._rng.choice(["", "", "", "", "AI", "API", "LLM", "Error", "V2"])
        return "".join(word.title() for word in self._some_words()) + ending


def _common_words(language: str) -> list[str]:
    """Frequent words that are not also names."""
    census = dictionaries.census()
    lists = [
        *dictionaries.world_names().values(),
        census["given"],
        islice(census["family"], 20_000),
    ]
    names = {name.lower() for names in lists for name in names}
    words = wordfreq.top_n_list(language, 9_000)
    return [word for word in words if word.isalpha() and len(word) > 2 and word not in names]


def _common_nouns(nouns: dict[str, float], language: str) -> list[str]:
    return _short({word: 1 for word in wordfreq.top_n_list(language, 12_000) if word in nouns})


def _short(words: dict[str, float]) -> list[str]:
    return [word for word in words if 1 < len(word) < 6]
