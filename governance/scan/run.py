"""A scan: files in, a report out. It needs no keys and no state, and writes nothing."""

from collections import Counter
from collections.abc import Sequence

from governance.containers.reading import Reading, read_parts
from governance.errors import GovernanceError
from governance.locations import STANDARD, PathLike, list_inputs, locations_of
from governance.policy import Policy
from governance.sanitize.naming import EXTENSIONS
from governance.sanitize.passes import Progress
from governance.sanitize.report import Problem
from governance.scan.draft import Draft, draft_profile
from governance.scan.findings import question_for_key
from governance.scan.keys import mentions
from governance.scan.report import ScanReport, field_reports
from governance.scan.sampling import unrecognised_documents
from governance.scan.survey import Field, Step, Survey
from governance.scan.surveyor import MOST_PROBLEMS, Surveyor
from governance.workers import Workers
from governance.workspace import Workspace

_FILE_NAMES = Field("(files)", (Step("(names)"),), "unclassified")


def scan_files(
    inputs: PathLike | Sequence[PathLike],
    policy: Policy | PathLike | None = None,
    *,
    profiles: Sequence[PathLike] = (),
    config: PathLike | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress = lambda phase, size: None,
) -> ScanReport:
    """Each field of these files and folders, its class, and what is found in it.

    The policy adds its own detection rules, and the types of finding that it keeps do not count.
    """
    workspace = Workspace.find(config, policy, profiles)
    files = list_inputs(locations_of(inputs))
    if not files:
        raise GovernanceError("there is nothing to scan: the folder is empty")
    surveyor, total = Surveyor(workspace.policy, workspace.catalog), Survey()
    readings: list[Reading] = []
    problems: list[tuple[Reading, int | None, str]] = []
    with Workers(surveyor, workers, scheduler) as pool:
        calls = (
            ((reading, block.size), ("survey", block)) if block else ((reading, 0), None)
            for reading, block in read_parts(files, workspace.catalog)
        )
        for (reading, size), survey in pool.map(calls):
            if survey:
                total.add(survey)
                problems += ((reading, line, cause) for line, cause in survey.problems)
                del problems[MOST_PROBLEMS:]
                progress("scanning", size)
            else:
                readings.append(reading)

    total.hide_keys(lambda key, parent: not mentions(key, total.people))
    names = {reading: _shown_name(reading, surveyor, total) for reading in readings}
    problems += ((one, one.failure.line, str(one.failure)) for one in readings if one.failure)
    problems += ((one, None, str(one.not_data)) for one in readings if one.may_hold_logs)
    others = [one for one in readings if one.not_data and not one.may_hold_logs]
    findings: Counter[str] = Counter()
    for (_, type), count in total.findings.items():
        findings[type] += count
    return ScanReport(
        files=sum(reading.log is not None for reading in readings),
        records=dict(sorted((+total.records).items())),
        findings=dict(sorted(findings.items())),
        fields=field_reports(total),
        manifests=total.manifests,
        media=total.media,
        not_logs=[Problem(names[one], None, str(one.not_data)) for one in others],
        unread_records=total.unread,
        unread=[Problem(names[reading], line, cause) for reading, line, cause in problems],
    )


def draft_profile_for(
    inputs: PathLike | Sequence[PathLike],
    name: str = "my-logs",
    *,
    profiles: Sequence[PathLike] = (),
    config: PathLike | None = None,
) -> Draft:
    """A profile for the records in these files that have none, or only the generic one."""
    catalog = Workspace.find(config, None, profiles).catalog
    documents = unrecognised_documents(list_inputs(locations_of(inputs)), catalog, fallbacks=False)
    if not documents:
        raise GovernanceError(
            "there is nothing to draft: no record could be read, or each has a profile already;"
            " `governance scan` tells which"
        )
    while any(profile.name == name for profile in catalog.profiles):
        name += "-2"
    return draft_profile(name, documents)


def _shown_name(reading: Reading, surveyor: Surveyor, total: Survey) -> str:
    """The file's name, without the parts that may be personal. Findings in it are counted."""
    if reading.file.location == STANDARD:
        return "standard input"
    shown = []
    for part in reading.file.name.split("/"):
        stem = EXTENSIONS.sub("", part)
        [found] = surveyor.examiner.answer([question_for_key(stem)]).values()
        total.findings.update((_FILE_NAMES, finding.type) for finding in found or ())
        is_personal = found != [] or mentions(stem, total.people)
        shown.append(f"<name>{part[len(stem) :]}" if is_personal else part)
    return "/".join(shown)
