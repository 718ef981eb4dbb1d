"""Invents names and usernames, in the forms that each language writes them."""

import random
import unicodedata
from collections import defaultdict

from faker.providers.person import ja_JP, zh_CN, zh_TW

from training import dictionaries

NameLists = dict[str, list[str]]  # "given" and "family"

_CJK = ("ja", "zh", "ko")
_PARTICLES = ("van ", "van der ", "de ", "von ", "de la ", "Mc", "O'", "D'", "Al-", "El ", "da ")


class People:
    """Draws on word lists, and on the names in the labelled training text for a long tail."""

    def __init__(self, rng: random.Random, seen: dict[tuple[str, str], list[str]]) -> None:
        self._rng = rng
        self._latin, self._local = _name_lists()
        self._seen = {
            language: sorted({name for name in names if 1 < len(name) < 25})
            for (language, label), names in seen.items()
            if label == "PERSON"
        }
        self._transliterated = {
            "zh": [name for name in dictionaries.chinese()["foreign"] if len(name) > 2],
            "ja": [name for name in dictionaries.japanese_names()["person"] if _is_katakana(name)],
            "ko": [name for name in dictionaries.korean()["person"] if _is_foreign_in_korean(name)],
        }

    def given(self, language: str) -> str:
        return self._rng.choice(self._lists(language)["given"])

    def family(self, language: str) -> str:
        return self._rng.choice(self._lists(language)["family"])

    def full(self, language: str) -> str:
        if language in _CJK:
            (form,) = self._rng.choices([self._full_cjk, self.foreign, self.formal], [93, 4, 3])
            return form(language)
        pick, lists = self._rng.choice, self._lists(language)
        given, second = pick(lists["given"]), pick(lists["given"])
        family, other = pick(lists["family"]), pick(lists["family"])
        forms = {
            f"{given} {family}": 70,
            f"{given} {second[0]}. {family}": 6,
            f"{given} {second[0]} {family}": 2,
            f"{given} {second} {family}": 5,
            f"{given} {family}-{other}": 2,
            f"{given}-{second} {family}": 1,
            f"{given} {family} {other}": 2,
            f"{given} {pick(_PARTICLES)}{family}": 4,
            f"{given[0]}. {family}": 2,
            f"{given} {family[0]}": 1,
            f"{family}, {given}": 1,
            f"{given} {family}".upper(): 2,
            f"{given} {family.upper()}": 1,
        }
        return self._rng.choices(list(forms), list(forms.values()))[0]

    def formal(self, _language: str) -> str:
        """As in a judgment or a citation: often with initials."""
        initials = "".join(f"{self.given('other')[0]}." for _ in range(self._rng.randint(1, 2)))
        family = self._rng.choice(self._rng.choice(self._latin)["family"])
        return self._rng.choice([f"{initials} {family}", self.full("other")])

    def foreign(self, language: str) -> str:
        """A Western name as Chinese, Japanese or Korean writes it."""
        parts = self._rng.choices(self._transliterated[language], k=self._rng.choice([1, 1, 2]))
        return {"zh": "·", "ja": "・", "ko": " "}[language].join(parts)

    def any(self, language: str) -> str:
        roll = self._rng.random()
        if roll < 0.12 and language in self._seen:
            return self._rng.choice(self._seen[language])
        if roll < 0.6 or (language in ("zh", "ko") and roll < 0.93):
            return self.full(language)
        if language == "ja":
            return self.family(language) if roll < 0.9 else self.given(language)
        return self.given(language) if roll < 0.94 or language in _CJK else self.family(language)

    def short(self, language: str) -> str:
        """What a story calls someone after the first mention."""
        forms = {
            "ja": [self.given, self.family, self.foreign],
            "zh": [self.full, self.full, self.foreign],
            "ko": [self.full, self.given, self.foreign],
        }
        return self._rng.choice(forms.get(language, [self.given, self.family]))(language)

    def like(self, name: str, language: str) -> str:
        """Another name that would fit where this one stands."""
        if language not in _CJK:
            if " " in name:
                return self.full(language)
            return self._rng.choice([self.given, self.family])(language)
        if len(name) == 1 or name.isascii():
            return name
        roll = self._rng.random()
        if roll < 0.3:
            return self._rng.choice(self._seen[language])
        if roll < 0.5:
            return self.foreign(language)
        return self.short("ja") if language == "ja" and len(name) == 2 else self.full(language)

    def username(self, words: list[str]) -> str:
        pick = self._rng.choice
        given, family = _ascii(self.given("en")), _ascii(self.family("en"))
        number, joint = str(self._rng.randrange(10 ** self._rng.randint(1, 4))), pick("._-_")
        return pick([
            f"{given}{joint}{family}",
            f"{given}{family}{pick(['', number])}",
            f"{given[:1]}{family}{pick(['', number])}",
            f"{given}{number}",
            f"{given[:1]}{family}",
            pick([given + family, family + given]),
            f"{given.title()}{joint}{family.title()}{pick(['', number])}",
            f"{given}_{family}_{number}",
            f"{given}{joint}{family}{number}",
            f"{given}{pick(['', joint])}{family[:1]}",
            f"{given.title()}{family.title()}{pick(['', number])}",
            f"{pick(words)}{pick(['', joint])}{pick([given, pick(words)])}{number}",
            f"{pick(words).title()}{pick(words).title()}{number}",
        ])  # fmt: skip

    def _lists(self, language: str) -> NameLists:
        is_foreign = language not in _CJK and self._rng.random() < 0.4
        return self._rng.choice(
            self._latin if is_foreign else self._local.get(language, self._latin)
        )

    def _full_cjk(self, language: str) -> str:
        gaps = ["", "", "", " ", " ", "\u3000"] if language == "ja" else [""] * 60 + [" "]
        return self.family(language) + self._rng.choice(gaps) + self.given(language)


def _name_lists() -> tuple[list[NameLists], dict[str, list[NameLists]]]:
    """The lists in Latin letters, and those of each language. A repeated list is drawn more."""
    locales = dictionaries.names_by_locale()
    latin = [lists for lists in locales.values() if lists["family"][0] < "\u0250"]
    local = defaultdict(list)
    for locale, lists in locales.items():
        local[locale[:2]].append(lists)
    local["other"] = [*latin, *local["ru"] * 3]

    census = {k: sorted(names, key=names.get)[::-1] for k, names in dictionaries.census().items()}
    common = {"given": census["given"][:1500], "family": census["family"][:3000]}
    local["en"] = [census, common, locales["en_US"], locales["en_US"], locales["en_GB"]]
    ipadic = {kind: list(dictionaries.japanese()[kind]) for kind in ("given", "family")}
    kana = {"given": ja_JP.Provider.first_kana_names, "family": ja_JP.Provider.last_kana_names}
    local["ja"] = [*[*local["ja"], ipadic, ipadic] * 4, kana]
    local["zh"].append(_split_full_names(dictionaries.chinese()["full_name"]))
    # Vietnamese puts the family name first, so the two lists change places.
    vietnamese = {"given": locales["vi_VN"]["family"], "family": locales["vi_VN"]["given"]}
    korean_families = locales["ko_KR"]["family"]
    local["ko"].append(_split_full_names(dictionaries.korean()["person"], korean_families))
    return [*latin, *[_romanized_names()] * 5, *[vietnamese] * 2], local


def _is_katakana(name: str) -> bool:
    return all("ァ" <= character <= "ー" for character in name)


def _is_foreign_in_korean(name: str) -> bool:
    return 2 <= len(name) <= 5 and (
        len(name) > 3 or not set(name).isdisjoint("스르트드크프브러터카")
    )


def _ascii(name: str) -> str:
    letters = unicodedata.normalize("NFKD", name.lower())
    return "".join(letter for letter in letters if "a" <= letter <= "z") or "x"


def _split_full_names(names: dict[str, float], families: list[str] | None = None) -> NameLists:
    """Three-character names as family and given names, with repeats to keep their frequencies."""
    full = [n for n in names if len(n) == 3 and (families is None or n[0] in families)]
    given = [name[1:] for name in full] + [name[2] for name in full[:: 6 if not families else 30]]
    return {"family": [name[0] for name in full], "given": given}


def _romanized_names() -> NameLists:
    """Chinese and Japanese names in Latin letters."""
    providers = (ja_JP.Provider, zh_CN.Provider, zh_TW.Provider)
    return {
        "given": [name for provider in providers for name in provider.first_romanized_names],
        "family": [name for provider in providers for name in provider.last_romanized_names],
    }
