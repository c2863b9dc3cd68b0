"""A patient's case: the order of its report's pages, and its JSON."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from monai_dental.analysis.case import Case, Record, Visit
from monai_dental.analysis.chart import chart_content
from monai_dental.anatomy.notices import as_notice
from monai_dental.anatomy.report_settings import ReportSettings
from monai_dental.anatomy.results import CephResult, Result
from monai_dental.anatomy.slots import Slot
from monai_dental.io.result_json import FORMAT_VERSION, result_content
from monai_dental.reports.ceph import ceph_page
from monai_dental.reports.comparison import changes_page, comparison_content, tracings_page
from monai_dental.reports.page import Page
from monai_dental.reports.problems import VISITS_A_TABLE, draw_visits, problem_pages
from monai_dental.reports.sheet import draw_before_and_after, draw_sheet, visit_words
from monai_dental.reports.teeth import teeth_page

#: The notices that the problem list says in its own lines, or that bear on none of them.
_SAID = ("uncalibrated", "not-measured", "doubtful-teeth", "unknown-sex", "unknown-dentition", "outside-film")


def case_content(case: Case, shown: Callable[[Result], Result]) -> dict[str, Any]:
    """What ``case.json`` holds."""
    visits = [
        {
            "number": visit.number,
            "date": visit.date,
            "folder": visit.folder,
            "films": [result_content(shown(each)) for each in visit.films],
            "photos": list(map(result_content, visit.photos)),
            "others": [{"slot": each.slot, "image": asdict(each.image)} for each in visit.records if not each.result],
            "chart": chart_content(visit.chart),
            "problems": list(map(asdict, visit.problems)),
            "notes": visit.notes,
        }
        for visit in case.visits
    ]
    changes = [
        {
            "before": each.before.number,
            "after": each.after.number,
            "films": each.films and comparison_content(each.films),
            "newly_seen": each.newly_seen,
            "no_longer_seen": each.no_longer_seen,
        }
        for each in case.changes
    ]
    return {"format_version": FORMAT_VERSION, "visits": visits, "changes": changes, "warnings": case.warnings}


def image_warnings(visit: Visit) -> list[str]:
    """Of the images that the problem list rests on."""
    return [
        f"{slot.title_words}: {warning}"
        for slot, record in reversed(visit.slots.items())
        for warning in (record.result.warnings if record.result else ())
        if as_notice(warning).code not in _SAID
    ]


@dataclass(frozen=True)
class CaseReport:
    """
    Attributes:
        analyses: those beside the tracing.
        read: gives a record's pixels, and a photo's mask.
    """

    case: Case
    settings: ReportSettings
    analyses: Sequence[str]
    read: Callable[[Record], tuple[np.ndarray, np.ndarray | None]]

    def pages(self, full: bool = False) -> Iterator[Page]:
        """One at a time, since each holds its pictures. ``full`` adds each image's report, and every change."""
        for page in self._pages(full):
            yield page.for_clinic(self.settings)

    def _pages(self, full: bool) -> Iterator[Page]:
        visits, traced = self.case.visits, False
        for visit in visits:
            changes = [each for each in self.case.changes if each.after is visit]
            if changes:
                page = self._page("Before and after", [], [changes[0].before, visit])
                draw_before_and_after(page, [changes[0].before, visit], changes)
                yield page
            else:
                yield self.sheet(visit)
            warnings = [*(self.case.warnings if visit is visits[0] else ()), *image_warnings(visit)]
            yield from problem_pages(visit, warnings, partial(self._page, "Problem list", visit_words(visit), [visit]))
            if visit.films and not (traced and any(each.films for each in changes)):
                traced = True
                yield self.tracing(visit)
            yield from (tracings_page(each.films, self.settings.paper) for each in changes if each.films)
        for start in range(0, len(visits), VISITS_A_TABLE) if len(visits) > 1 else ():
            page = self._page("All visits", [], visits)
            draw_visits(page, self.case, visits[start : start + VISITS_A_TABLE])
            yield page
        if full:
            yield from (self._own_page(each) for visit in visits for each in visit.records if each.result)
            yield from (changes_page(each.films) for each in self.case.changes if each.films)

    def _page(self, title: str, facts: Sequence[str], visits: Sequence[Visit]) -> Page:
        records = [each for visit in visits for each in visit.records]
        patient = next((replace(each.patient, date=None) for each in records if each.patient), None)
        return Page(title, "", facts, patient, [each.result.model for each in records if each.result])

    def sheet(self, visit: Visit) -> Page:
        draw_sheet(page := self._page("Records", visit_words(visit), [visit]), visit)
        return page

    def tracing(self, visit: Visit) -> Page:
        record, film = visit.slots[Slot.LATERAL_FILM], visit.films[0]
        chosen = tuple(each for each in film.analyses if each.name in self.analyses)
        return self._own_page(replace(record, result=replace(film, analyses=chosen or film.analyses)))

    def _own_page(self, record: Record) -> Page:
        (pixels, mask), name = self.read(record), record.image.name or ""
        assert record.result is not None
        if isinstance(record.result, CephResult):
            return ceph_page(record.result, name, pixels)
        return teeth_page(replace(record.result, mask=mask), name, pixels)
