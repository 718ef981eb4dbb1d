"""Guessing the mapping of a home-made database from its names, keys and rows."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field

from governance.stores.sql.catalog import ForeignKey
from governance.stores.sql.fields import join_names
from governance.stores.sql.mapping import FILL_IN
from governance.stores.sql.samples import Names, Sample, snake

# Names of tables.
_TRACES = r"(.*_)?(trace|run)s?"
_SESSIONS = r"(.*_)?(session|conversation|thread|chat)s?"
_FEEDBACK = r".*(feedback|rating|vote|review|thumb|annotation|reaction|like|comment).*"
_SCORES = r".*(score|eval|judg|grade).*"
_MEMORY = r".*(memor|saved|bookmark|favou?rite|pinned|dataset|example).*"
_LOGS = (
    r"(.*_)?(trace|run|span|event|log|record|message|turn|step|call|tool|generation|observation"
    r"|completion|prompt|request|response|interaction|chunk|token|cost|usage|payload|attachment"
    r"|attribute|metadata|tag|input|output|error)s?"
)

# Names of columns, the surest first.
_TRACE = (r"trace_?(id|uuid)|trace", r"run_?id", r"request_?id|correlation_?id|interaction_?id")
_TIME = (
    r"time|timestamp|ts|datetime|(event|log|logged|creat\w+|start\w*|end\w*|finish\w*)_?(at|time)"
    r"(_\w+)?|created|(time|timestamp|ts)_(ms|ns|utc)"
)
_USER = (r"uid|user_?id|end_?user_?id", r"user|user_?name|user_email|customer_id|caller\w*")
_SESSION = (r"(session|conversation|thread|chat)_?r?id", r"session|conversation|thread")
_ALIAS = r"(span|response|completion|message|generation|observation)_?id"
_RATING = (
    r"(user_)?(rating|feedback|vote|thumbs?(_up|_down)?|liked)(_(score|value|rating|text|comment))?"
)
_SAVED = r"(is_)?(saved|bookmarked|starred|pinned|favou?rite)"
_AUTHOR = (r"(author|reviewer|annotator|rater)(_id|_email)?|created_by", *_USER)
_TEXT = r"(feedback_|user_)?(comment|correction)s?|feedback_(text|message)"
_REMARK_TEXT = rf"{_TEXT}|message|text|notes?|reason|explanation|body"
_ROW_TYPE = r"(event|record|row)_?(type|name|kind)|event|type|kind"
_SOURCE = r"source|(annotator|author|evaluator|feedback_source)_(kind|type)"
_JUDGES = r"llm|code|model|auto\w*|eval\w*|(llm_)?judge|heuristic"


@dataclass
class Guess:
    """The entry of one table: YAML values by key, and what to say beside some of them."""

    entry: dict[str, object] = field(default_factory=dict)
    notes: dict[str, str] = field(default_factory=dict)
    lacks_zones: bool = False

    def ask(self, key: str, question: str) -> None:
        self.entry[key], self.notes[key] = FILL_IN, question

    def offer(self, **found: object) -> None:
        self.entry.update({key: value for key, value in found.items() if value})


def guess_tables(samples: dict[str, Sample], keys: Collection[ForeignKey]) -> dict[str, Guess]:
    """Only the tables that have to do with traces, each after its parent."""
    return _Guesser(samples, keys).guesses()


class _Guesser:
    def __init__(self, samples: dict[str, Sample], keys: Collection[ForeignKey]) -> None:
        self._samples = samples
        self._keys = [*keys, *self._implied_keys(keys)]
        self._guesses: dict[str, Guess] = {}
        self._traces = {name: _trace_of(sample) for name, sample in samples.items()}

    def guesses(self) -> dict[str, Guess]:
        samples, guesses = self._samples, self._guesses
        traced = [name for name in samples if self._traces[name] and not self._needs_parent(name)]
        if not any(_kind(name) == "records" for name in traced):
            logs = [name for name in samples if _kind(name) == "records"]
            traced += [name for name in logs if re.fullmatch(_LOGS, snake(name))][:1] or logs[:1]
        for name in traced:
            alone = [other for other in traced if _kind(other) == "records"] == [name]
            guesses[name] = self._guess(samples[name], None, sure=alone)
        for key in self._keys:
            if key.table in guesses and key.referred_table not in guesses:
                self._guess_sessions(key)
        while link := self._next_child():
            guesses[link.table] = self._guess(
                samples[link.table], link, link.on_delete == "CASCADE"
            )
        for name, sample in samples.items():
            if name not in guesses and re.fullmatch(_FEEDBACK, snake(name)):
                guesses[name] = self._guess(sample, None, sure=True)
        self._find_aliases()
        return guesses

    def _implied_keys(self, declared: Collection[ForeignKey]) -> Iterator[ForeignKey]:
        """`span_id` for `spans.id`, where no foreign key says so but the types agree."""
        taken = {(key.table, key.columns) for key in declared}
        for parent in self._samples.values():
            if len(key := parent.info.primary_key) != 1:
                continue
            stem = snake(parent.name).removesuffix("s")
            stems = f"({re.escape(stem)}|{re.escape(stem.rpartition('_')[2])})"
            family = parent.info.columns[key[0]].family
            for child in self._samples.values():
                for path in child.named(f"{stems}_?(id|rowid|pk)", deepest=1):
                    alike = child.info.columns[path[0]].family == family
                    rival = path != key and path in parent.values and family != "integer"
                    if (
                        alike
                        and not rival
                        and child is not parent
                        and (child.name, path) not in taken
                    ):
                        yield ForeignKey(child.name, path, parent.name, key, "NO ACTION")

    def _needs_parent(self, name: str) -> bool:
        """Whether what looks like a trace id is a row number, or has no time beside it."""
        return any(
            self._traces[name] == [key.columns]
            and (self._traces[key.referred_table] != [key.referred_columns] or self._is_bare(name))
            for key in self._keys
            if key.table == name and self._traces.get(key.referred_table)
        )

    def _is_bare(self, name: str) -> bool:
        return _kind(name) == "records" and not _times_of(self._samples[name])

    def _next_child(self) -> ForeignKey | None:
        keys = [
            key
            for key in self._keys
            if key.referred_table in self._guesses and key.table not in self._guesses
            if key.table in self._samples and len(key.columns) == 1
        ]
        # A trace is a closer parent than a session.
        return min(keys, key=lambda key: self._is_sessions(key.referred_table), default=None)

    def _is_sessions(self, name: str) -> bool:
        return self._guesses[name].entry.get("kind") == "sessions"

    def _guess_sessions(self, key: ForeignKey) -> None:
        sessions = self._samples.get(key.referred_table)
        if (
            not sessions
            or len(key.columns) > 1
            or not re.fullmatch(_SESSIONS, snake(sessions.name))
        ):
            return
        guess = Guess({"kind": "sessions", "session": join_names(*key.referred_columns)})
        guess.notes["kind"] = "a row goes with the last trace of its session"
        if rating := sessions.first(_RATING, _SAVED, deepest=1):
            guess = Guess({"kind": "feedback", "session": guess.entry["session"]})
            guess.ask("feedback", f"{rating}, if it keeps the session's traces")
        self._guesses[sessions.name] = guess
        member = self._guesses[key.table].entry
        member["session"] = join_names(*key.columns)
        if "kind" not in member and "user" not in member and (user := sessions.first(*_USER)):
            member["user"] = f"{member['session']} -> {join_names(sessions.name)}.{user}"

    def _guess(self, sample: Sample, parent: ForeignKey | None, sure: bool) -> Guess:
        guess, kind = Guess(), _kind(sample.name)
        if kind != "records":
            guess.entry["kind"] = kind
        elif not sure and not re.fullmatch(_LOGS, snake(sample.name)):
            guess.ask("kind", "records, if its rows may be deleted with their trace")
        if parent:
            referred = join_names(parent.referred_table, *parent.referred_columns)
            guess.entry["parent"] = {join_names(*parent.columns): referred}
        else:
            guess.offer(trace=_spelled(self._traces[sample.name]))
        times = _times_of(sample)
        guess.offer(time=_spelled(times))
        guess.lacks_zones = any(map(sample.lacks_zones, times))
        (_describe_records if kind == "records" else _describe_remarks)(sample, guess)
        return guess

    def _find_aliases(self) -> None:
        """Give each id that feedback points at to the records that have it."""
        records = {
            name: guess for name, guess in self._guesses.items() if "kind" not in guess.entry
        }
        aliases = {name: self._samples[name].named(_ALIAS) for name in records}
        for guess in self._guesses.values():
            if "target" not in guess.entry:
                continue
            for name, paths in aliases.items():
                records[name].offer(aliases=_spelled(paths))
            wanted = snake(str(guess.entry["target"]).rpartition(".")[2])
            known = any(self._samples[name].named(re.escape(wanted)) for name in records)
            if not known:
                for record in list(records.values())[:1]:
                    record.ask("aliases", f"the column that feedback's {wanted} points at")


def _describe_records(sample: Sample, guess: Guess) -> None:
    if "parent" not in guess.entry:
        if "trace" not in guess.entry:
            guess.ask("trace", "the column that rows of one trace share; its key, if each is one")
        if "time" not in guess.entry:
            guess.ask("time", "the column that says when a row was logged")
    guess.offer(
        user=sample.first(*_USER, deepest=4),
        session=sample.first(*_SESSION),
        agent=sample.first(r"agent_?(id|name)|agent|owning_rid|app_name", deepest=2),
        tenant=sample.first(r"(tenant|org|organi[sz]ation|workspace)(_?id)?", deepest=2),
        evaluation=sample.first(r"is_eval(uation)?", deepest=2),
        memory=sample.first(_SAVED, deepest=2),
    )
    rows = _values_like(sample, _ROW_TYPE, r".*(feedback|rating|thumbs).*")
    if rows and "parent" not in guess.entry:
        guess.offer(feedback_rows=rows, author=sample.first(*_AUTHOR, deepest=2))
        guess.offer(text=_spelled(sample.named(_REMARK_TEXT, deepest=2)))
    elif ratings := sample.named(_RATING, "score", deepest=3):
        guess.offer(feedback=_spelled(ratings))
        guess.notes["feedback"] = "any value here, 0 included, keeps the trace"
    elif rows:
        guess.offer(feedback=rows)


def _describe_remarks(sample: Sample, guess: Guess) -> None:
    if "parent" not in guess.entry:
        rated = sample.values[trace[0]] if (trace := _trace_of(sample)) else {}
        for key, patterns in (("target", [_ALIAS]), ("session", _SESSION)):
            paths = sample.named(*patterns)
            if paths and (not trace or sample.values[paths[0]].keys() - rated or key == "session"):
                guess.offer(**{key: join_names(*paths[0])})
        if not guess.entry.keys() & {"trace", "target", "session"}:
            guess.ask("trace", "the column with the id of the trace that a row is about")
    if guess.entry["kind"] == "feedback":
        guess.offer(automatic=_values_like(sample, _SOURCE, _JUDGES))
        if "automatic" not in guess.entry and not re.fullmatch(_FEEDBACK, snake(sample.name)):
            guess.notes["kind"] = "keeps its traces; write `score` if no person gave these"
        if author := sample.first(*_AUTHOR):
            guess.offer(author=author, text=_spelled(sample.named(_REMARK_TEXT, deepest=2)))


def _kind(table: str) -> str:
    name = snake(table)
    if re.fullmatch(_FEEDBACK, name):
        return "feedback"
    if re.fullmatch(_LOGS, name) and not re.fullmatch(_MEMORY, name):
        return "records"
    if re.fullmatch(_SCORES, name):
        return "feedback"
    return "memory" if re.fullmatch(_MEMORY, name) else "records"


def _trace_of(sample: Sample) -> list[Names]:
    paths = sample.named(_TRACE[0], deepest=3)
    if not paths and re.fullmatch(_TRACES, snake(sample.name)):
        paths = sample.named("id|uuid", deepest=1)
    return sample.covering(paths or sample.named(*_TRACE[1:], deepest=2))


def _times_of(sample: Sample) -> list[Names]:
    paths = [path for path in sample.named(_TIME, deepest=3) if sample.holds_times(path)]
    if paths:
        return [path for path in paths if len(path) == len(paths[0])]
    dated = [
        p for p, seen in sample.values.items() if len(p) < 3 and seen and sample.holds_times(p)
    ]
    named = [path for path in dated if re.search(r"_(at|on)$|date|time|when", snake(path[-1]))]
    return named if len(named) == 1 and not re.search("birth|expir|due", named[0][-1]) else []


def _values_like(sample: Sample, column: str, value: str) -> dict[str, list[str]]:
    """A condition: the first column with such a name, and its values that are like this."""
    for path in sample.named(column, deepest=3):
        seen = {one for one in sample.values[path].values() if isinstance(one, str)}
        if alike := sorted(
            one for one in seen if len(one) < 40 and re.fullmatch(value, snake(one))
        ):
            return {join_names(*path): alike}
    return {}


def _spelled(paths: list[Names]) -> str | list[str]:
    names = [join_names(*path) for path in paths]
    return names[0] if len(names) == 1 else names
