"""What programmers call the fields of a log. Patterns match a key written as `snake_case`."""

import re
from functools import lru_cache

from governance.formats.classes import ProfileClass

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[^\W\d_A-Za-z]+")
_ID = r"(_?(id|uuid|guid|ref|key|no|rid))"


@lru_cache(maxsize=4096)
def snake_case(key: str) -> str:
    return "_".join(_WORD.findall(key)).lower()


def _ending(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?:\w+_)?(?:{pattern})")


TRACE = (
    _ending(rf"trace{_ID}?"),
    _ending(rf"(run|execution|invocation|interaction|exchange|turn|correlation|corr){_ID}"),
    _ending(rf"(request|req|transaction|txn|job|task){_ID}|run|turn|req|rid|corr"),
)
"""The likeliest first."""
SPAN = _ending(rf"(span|step){_ID}|span")
PARENT = _ending(rf"parent(_\w+)?{_ID}|parent")
OWN_ID = re.compile(rf"id|uuid|(event|message|msg|record|log|call|feedback){_ID}")
SESSION = _ending(rf"(session|sess|conversation|convo?|thread|chat|dialog(ue)?){_ID}?|sid")
SUBJECT = _ending(
    r"(user|usr|customer|cust|member|employee|visitor|patient|student|actor|caller|requester)"
    rf"({_ID}|_?(email|name|login|handle))?|uid|who|email|login|account{_ID}"
)
OTHER_PERSON = _ending(
    rf"(author|reviewer|rater|annotator|operator|owner|by)({_ID}|_?(email|name))?|ip(_address)?"
)
AGENT = _ending(rf"(agent|bot|assistant|app)({_ID}|_name)|agent|bot|app")
TENANT = _ending(rf"(tenant|org|organi[sz]ation|workspace){_ID}?")
TIME = _ending(r"time|timestamp|stamp|ts|t|date|datetime|at|when|created|started|ended|epoch")
TIME_UNIT = re.compile(r"_(ms|us|ns|s|utc|iso|millis|unix(_nano)?)$")
OTHER_TIME = re.compile(r"expir|due|deadline|until|valid|sched|birth|born|dob|sign|join|regist")
"""A time, but not that of the record."""

RATING = _ending(
    r"rating|thumbs?(_up|_down)?|vote|stars|liked?|helpful|verdict|csat|feedback|is_positive"
)
KIND = _ending("type|kind|event(_name)?|evt|action")

OPERATIONAL = re.compile(
    r"(event|record|span|step|error|log|llm|http|status)_(type|kind|level|status|code|model|method)"
    r"|event_name|model(_name|_id)?|llm|severity|env(ironment)?|(finish|stop)_reason"
    r"|(\w+_)?version|ok|success|stream(ing)?|cached"
)
OF_THE_RECORD = re.compile(
    r"type|kind|level|status|method|event|role|service|provider|vendor|engine"
)
"""Operational when said of the record, but not of a card or a patient within it."""
FRAME = re.compile(
    r"attributes|meta(data)?|data|payload|content|request|response|llm|http|span|event"
)
LABEL = re.compile(r"(tool|function|operation|op|span|step)(_name)?|logger|tags")
COUNT = re.compile(
    r"(\w+_)?(tokens?|latency|duration|elapsed|took|cost|retries|temperature)(_\w+)?"
    r"|(\w+_)?ms|top_[pk]|seq(uence)?|attempt"
)
CONTENT: dict[ProfileClass, re.Pattern[str]] = {
    "system_prompt": re.compile(r"system(_prompt|_message)?|instructions|tools"),
    "tool_input": _ending(r"tool_(input|calls?)|args|arguments"),
    "tool_output": _ending(r"tool_(output|results?|response)|observation"),
    "feedback_text": _ending(r"comments?|feedback_text|correction|remarks?|notes?"),
    "error": _ending(r"error(_message|_text)?|err|exception|stack_?trace|traceback"),
    "response": _ending(r"(response|completion|output|answer|reply|result)(s|_text)?|choices|a"),
    "prompt": _ending(
        r"(prompt|input|question|query|message|utterance|request)(s|_text)?"
        r"|text|content|body|msg|history|transcript|q"
    ),
    "context": _ending(r"context|documents|docs|sources|chunks|retrieved"),
    "variables": _ending(r"variables|vars"),
    "media": _ending(r"embeddings?|vectors?|images?|audio|attachments?"),
}
_SAID = r"(message|msg|text|content|utterance)"
_ASKED = r"(prompt|input|question|query|utterance|q)"
_ANSWERED = r"(response|completion|output|answer|reply|choice|a)"
SPEAKERS: dict[ProfileClass, re.Pattern[str]] = {
    "prompt": re.compile(rf"({_ASKED}|(user|human|customer)_({_ASKED}|{_SAID}))(s|_text)?"),
    "response": re.compile(
        rf"({_ANSWERED}|(bot|assistant|ai|agent|final)_({_ANSWERED}|{_SAID})"
        rf"|(llm|model)_{_ANSWERED})(s|_text)?"
    ),
}
"""The names of prompts and responses that leave no doubt as to who speaks."""
WRAPPER = re.compile(r"request|response|content|body|message|context")
"""Content if it is text, but as an object it often holds the ids and the model too."""

BY_PERSON = _ending(r"(by|per)_(user|customer|name|person|member|author|email)|people|\w+ers")
"""An object whose keys are likely to be people."""
NOT_PEOPLE = _ending(r"headers|parameters|filters|providers|layers|counters|timers|identifiers")

_ALL = [*TRACE, SPAN, PARENT, OWN_ID, SESSION, SUBJECT, OTHER_PERSON, AGENT, TENANT, TIME, RATING]
_ALL += [KIND, OPERATIONAL, OF_THE_RECORD, LABEL, COUNT, *CONTENT.values()]


def is_usual(key: str) -> bool:
    """Whether this is one of the names above."""
    return any(pattern.fullmatch(snake_case(key)) for pattern in _ALL)
