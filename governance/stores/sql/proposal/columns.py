"""What one table's name and columns suggest."""

import re
from dataclasses import dataclass, field

from governance.stores.sql.fields import join_names
from governance.stores.sql.mapping import FILL_IN, Kind
from governance.stores.sql.proposal.samples import Names, Sample, snake

# Names of tables.
TRACES = r"(.*_)?(trace|run)s?"
SESSIONS = r"(.*_)?(session|conversation|thread|chat)s?"
FEEDBACK = r".*(feedback|rating|vote|review|thumb|annotation|reaction|like|comment).*"
SCORES = r".*(score|eval|judg|grade).*"
MEMORY = r".*(memor|saved|bookmark|favou?rite|pinned|dataset|example).*"
LOGS = (
    r"(.*_)?(trace|run|span|event|log|record|message|turn|step|call|tool|generation|observation"
    r"|completion|prompt|request|response|interaction|chunk|token|cost|usage|payload|attachment"
    r"|attribute|metadata|tag|input|output|error)s?"
)

# Names of columns, the surest first.
TRACE = (r"trace_?(id|uuid)|trace", r"run_?id", r"request_?id|correlation_?id|interaction_?id")
TIME = (
    r"time|timestamp|ts|datetime|(event|log|logged|creat\w+|start\w*|end\w*|finish\w*)_?(at|time)"
    r"(_\w+)?|created|(time|timestamp|ts)_(ms|ns|utc)"
)
USER = (r"uid|user_?id|end_?user_?id", r"user|user_?name|user_email|customer_id|caller\w*")
SESSION = (r"(session|conversation|thread|chat)_?r?id", r"session|conversation|thread")
TENANT = r"(tenant|org|organi[sz]ation|workspace)(_?id)?"
ALIAS = r"(span|response|completion|message|generation|observation)_?id"
RATING = r"(user_)?(rating|feedback|vote|thumbs?(_up|_down)?|liked)(_(score|value|rating|text))?"
SAVED = r"(is_)?(saved|bookmarked|starred|pinned|favou?rite)"
AUTHOR = (r"(author|reviewer|annotator|rater)(_id|_email)?|created_by", *USER)
TEXT = r"(feedback_|user_)?(comment|correction|message|text|note|reason|explanation|body)s?"
ROW_TYPE = r"(event|record|row)_?(type|name|kind)|event|type|kind"
SOURCE = r"source|(annotator|author|evaluator|feedback_source)_(kind|type)"
JUDGES = r"llm|code|model|auto\w*|eval\w*|(llm_)?judge|heuristic"


@dataclass
class Guess:
    """An entry in the making: YAML values by key, and what to say beside some of them."""

    entry: dict[str, object] = field(default_factory=dict)
    notes: dict[str, str] = field(default_factory=dict)

    def ask(self, key: str, question: str) -> None:
        self.entry[key], self.notes[key] = FILL_IN, question

    def offer(self, **found: object) -> None:
        self.entry.update({key: value for key, value in found.items() if value})


def kind_of(table: Sample) -> Kind:
    if table.is_called(FEEDBACK):
        return "feedback"
    if table.is_called(MEMORY):
        return "memory"
    # Scores may be a person's, so they keep their traces until someone says otherwise.
    return "feedback" if table.is_called(SCORES) and not table.is_called(LOGS) else "records"


def trace_of(table: Sample) -> list[Names]:
    paths = table.named(TRACE[0], deepest=3)
    if not paths and table.is_called(TRACES):
        paths = table.named("id|uuid", deepest=1)
    return table.covering(paths or table.named(*TRACE[1:], deepest=2))


def times_of(table: Sample) -> list[Names]:
    if paths := [path for path in table.named(TIME, deepest=3) if table.holds_times(path)]:
        return [path for path in paths if len(path) == len(paths[0])]
    likely = table.named(r"(?!.*(birth|expir|due))(.*_(at|on)|.*(date|time|when).*)", deepest=2)
    paths = [path for path in likely if table.values[path] and table.holds_times(path)]
    return paths if len(paths) == 1 else []


def describe_records(table: Sample, guess: Guess) -> None:
    is_root = "parent" not in guess.entry
    if is_root and "trace" not in guess.entry:
        guess.ask("trace", "the column that rows of one trace share; its key, if each is one")
    if is_root and "time" not in guess.entry:
        guess.ask("time", "the column that says when a row was logged")
    guess.offer(
        user=table.first(*USER, deepest=4),
        session=table.first(*SESSION),
        agent=table.first(r"agent_?(id|name)|agent|owning_rid|app_name", deepest=2),
        tenant=table.first(TENANT, deepest=2),
        evaluation=table.first(r"is_eval(uation)?", deepest=2),
        aliases=spelled(table.named(ALIAS, deepest=3)),
        memory=table.first(SAVED, deepest=2),
        feedback=spelled(table.named(RATING, "score", deepest=3)),
    )
    guess.notes["feedback"] = "any value here, 0 included, keeps the trace"
    rows = _values_like(table, ROW_TYPE, r".*(feedback|rating|thumbs).*")
    if rows and is_root:
        guess.offer(feedback_rows=rows)
        _describe_author(table, guess)
    elif "feedback" not in guess.entry:
        guess.offer(feedback=rows)


def describe_remarks(table: Sample, guess: Guess) -> None:
    if "parent" not in guess.entry:
        guess.offer(target=table.first(ALIAS, deepest=3), session=table.first(*SESSION))
        if not guess.entry.keys() & {"trace", "target", "session"}:
            guess.ask("trace", "the column with the id of the trace that a row is about")
    if guess.entry["kind"] == "feedback":
        guess.offer(automatic=_values_like(table, SOURCE, JUDGES))
        if "automatic" not in guess.entry and not table.is_called(FEEDBACK):
            guess.notes["kind"] = "keeps its traces; write `score` if no person gave these"
        _describe_author(table, guess)


def _describe_author(table: Sample, guess: Guess) -> None:
    if author := table.first(*AUTHOR, deepest=3):
        guess.offer(author=author, text=spelled(table.named(TEXT, deepest=2)))


def _values_like(table: Sample, column: str, value: str) -> dict[str, list[str]]:
    """A condition: the first column with such a name, and its values that are like this."""
    for path in table.named(column, deepest=3):
        words = {one for one in table.values[path].values() if type(one) is str and len(one) < 40}
        if alike := sorted(word for word in words if re.fullmatch(value, snake(word))):
            return {join_names(*path): alike}
    return {}


def spelled(paths: list[Names]) -> str | list[str]:
    names = [join_names(*path) for path in paths]
    return names[0] if len(names) == 1 else names
