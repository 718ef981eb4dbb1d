"""Which of Faker's locales stand for each language of the templates."""

import random

from faker import Faker

_EUROPEAN = (
    *("fr_FR", "es_ES", "es_MX", "pt_BR", "pt_PT", "it_IT", "nl_NL", "nl_BE", "pl_PL", "cs_CZ"),
    *("sv_SE", "da_DK", "no_NO", "fi_FI", "hu_HU", "hr_HR", "sl_SI", "ro_RO", "de_DE", "el_GR"),
)
LOCALES = {
    "en": ("en_US",) * 10 + ("en_GB", "en_GB", "en_CA", "en_AU", "en_IN", "en_NZ"),
    "de": ("de_DE", "de_DE", "de_AT", "de_CH"),
    "ja": ("ja_JP",),
    "zh": ("zh_CN", "zh_CN", "zh_CN", "zh_TW"),
    "ko": ("ko_KR",),
    "other": (*_EUROPEAN, "ru_RU"),
}


class Fakers:
    def __init__(self, rng: random.Random) -> None:
        self._rng = rng
        self._by_locale = {name: Faker(name) for names in LOCALES.values() for name in names}
        for faker in self._by_locale.values():
            faker.seed_instance(rng.random())

    def __getitem__(self, locale: str) -> Faker:
        return self._by_locale[locale]

    def local(self, language: str) -> Faker:
        return self[self._rng.choice(LOCALES[language])]

    def anywhere(self, language: str) -> Faker:
        """As `local`, except that English text often speaks of places abroad."""
        is_abroad = language == "en" and self._rng.random() < 0.35
        return self.local("other" if is_abroad else language)
