"""Invents street addresses, in more layouts than Faker has."""

import random
import re
import string
from collections.abc import Callable

import wordfreq

from training.locales import Fakers

_STREET_KINDS = ("Street", "St", "St.", "Avenue", "Ave", "Road", "Rd", "Drive", "Lane", "Blvd")
_GERMAN_STREET = re.compile(r"\w{4,}(?:straße|allee|gasse)")
_UNITS = ("Apt. ", "Apt ", "Suite ", "Unit ", "#", "Flat ", "Floor ")
_LAYOUTS = ([", "], [", "], [" "], ["\n"], ["\n "], ["\n", ", ", " ", ",\n", "\n, "])
_CHINESE_ROADS = ("路", "街", "大街", "大道", "东路", "南路", "胡同", "巷", "北里")
_CHINESE_LANDMARKS = ("公园", "广场", "大学", "商场", "中心", "酒店", "医院", "园区", "地铁站")
_CHINESE_SIDES = ("", "内", "旁", "对面", "东门", "北侧", "南口", "附近", "B1层", "2楼", "西200米")


class Addresses:
    """`place` and `noun` give a town's name and a common noun in a language."""

    def __init__(
        self,
        rng: random.Random,
        fakers: Fakers,
        place: Callable[[str], str],
        noun: Callable[[str], str],
    ) -> None:
        self._rng, self._fakers, self._place, self._noun = rng, fakers, place, noun
        words = (word.replace("strasse", "straße") for word in wordfreq.iter_wordlist("de"))
        self._german_streets = [word.title() for word in words if _GERMAN_STREET.fullmatch(word)]

    def whole(self, language: str) -> str:
        if language == "ja":
            return self._japanese()
        if language == "zh":
            return self._chinese()
        if language != "ko" and self._rng.random() < 0.4:
            return self.street(language)
        if language == "en" and self._rng.random() < 0.5:
            return self._typed()
        lines = self._fakers.anywhere(language).address().strip()
        return lines.replace("\n", self._rng.choice([", ", ", ", " ", "\n"]))

    def street(self, language: str) -> str:
        if language in ("ja", "zh", "ko"):
            return self.whole(language)
        pick, number = self._rng.choice, self._rng.randint
        street, roll = self._fakers.anywhere(language).street_address().strip(), self._rng.random()
        if language == "de" and roll < 0.5:
            return f"{pick(self._german_streets)} {number(1, 150)}{pick(['', '', '', 'a', ' b'])}"
        if language != "en":
            return street
        if roll < 0.02:
            return f"{pick(['PO', 'P.O.'])} Box {number(1, 9999)}"
        if roll < 0.3:
            name = pick([self._noun("en").title(), self._place("en"), f"{number(4, 99)}th"])
            side = pick(["", "", "", "", "N ", "West ", "S. ", "E "])
            street = f"{number(1, 9999)} {side}{name} {pick(_STREET_KINDS)}"
        if self._rng.random() < 0.15:
            street += pick([" ", ", ", "\n"]) + pick(_UNITS) + str(number(1, 999))
        return street

    def road(self, language: str) -> str:
        return self._fakers.anywhere(language).street_name()

    def _typed(self) -> str:
        """An address from anywhere, with some parts left out and no fixed layout."""
        pick, faker, home = self._rng.choice, self._fakers.anywhere("en"), self._fakers["en_US"]
        if self._rng.random() < 0.12:
            first, second = self._rng.sample([self.street("en"), self.road("en")], 2)
            return f"{pick(['the corner of ', ''])}{first} and {second}"
        region = "".join(self._rng.choices(string.ascii_uppercase, k=pick([2, 2, 3])))
        parts = [
            (0.2, f"{self._rng.randint(1, 99999)} "),
            (1.0, self.street("en")),
            (0.35, "\n" + home.secondary_address()),
            (0.95, "\n" + pick([faker.city(), self._place("en"), faker.city().upper()])),
            (0.4, "\n" + pick([home.state(), region])),
            (0.4, "\n" + home.country()),
            (0.6, pick(" \n") + faker.postcode()),
        ]
        lines = "".join(part for chance, part in parts if self._rng.random() < chance)
        gaps = pick(_LAYOUTS)
        return re.sub("\n", lambda _: pick(gaps), lines)

    def _japanese(self) -> str:
        pick, faker = self._rng.choice, self._fakers["ja_JP"]
        a, b, c = (self._rng.randint(1, limit) for limit in (9, 30, 20))
        building = f"{pick(['', ' '])}{faker.town()}{faker.building_name()}{a}0{a}号室"
        choices = [
            [faker.prefecture(), faker.prefecture(), ""],
            [faker.city()],
            [faker.town(), self._place("ja")],
            [f"{a}-{b}-{c}", f"{a}丁目{b}番{c}号", f"{a}丁目{b}-{c}", f"{b}{c}番地"],
            ["", "", building],
        ]
        return "".join(map(pick, choices))

    def _chinese(self) -> str:
        pick, number, faker = self._rng.choice, self._rng.randint, self._fakers["zh_CN"]
        district, road, estate = (self._place("zh")[:2] for _ in range(3))
        landmark = pick([estate, self._noun("zh")]) + pick(_CHINESE_LANDMARKS)
        beside = landmark + pick(_CHINESE_SIDES)
        choices = [
            ["", faker.province()],
            ["", faker.city_name(), f"{faker.city_name()}市", f"{faker.city_name()}市"],
            ["", f"{district}区", f"{district}区", f"{district}县"],
            [road + pick(_CHINESE_ROADS)],
            ["", "", "", "甲"],
            [f"{number(1, 400)}号"],
            ["", "", "", f"{estate}大厦{number(1, 30)}层", f"{estate}小区{number(1, 9)}栋502室"],
            ["", "", "", beside, beside, f"(近{landmark})", f"({beside})"],
        ]
        return "".join(map(pick, choices))
