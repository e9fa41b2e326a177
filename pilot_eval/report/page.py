"""Writes the report's page and its table of routes."""

import os
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple
from urllib.parse import quote

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from pilot_core.route_files import Route
from pilot_eval.hosted.notes import LINE_FILE, VIDEO_FILE
from pilot_eval.report.animation import RoadFinder, animation_of
from pilot_eval.report.overview import Overview
from pilot_eval.report.reasons import PHRASES, Event, events_of
from pilot_eval.report.route_map import SIZE_PX, RouteMap, route_map
from pilot_eval.report.witnessed import Witnessed
from pilot_eval.runs import track
from pilot_eval.scoring.joining import JoinedRun
from pilot_eval.scoring.normalised import normalised_score
from pilot_eval.scoring.records import Drive
from pilot_eval.scoring.results import INFRACTION_LABELS
from pilot_eval.scoring.spreadsheet import as_csv
from pilot_eval.scoring.totals import Totals


class Entry(NamedTuple):
    drive: Drive
    events: list[Event]
    map: RouteMap | None
    video: Path | None
    animations: list[dict[str, Any] | None]  # one for each event


class ScenarioRow(NamedTuple):
    kind: str
    drives: int
    successes: int
    driving_score: float | None  # there is none if every one was skipped
    skipped: int


@dataclass(frozen=True)
class Section:
    title: str
    run: JoinedRun
    totals: Totals
    routes: list[Route]
    find_roads: RoadFinder

    @cached_property
    def entries(self) -> list[Entry]:
        """The lowest score first."""
        # They are made town by town, since only one town is kept in memory.
        entries = map(self._entry, sorted(self.run.drives.values(), key=lambda d: d.town_name))
        by_key = {entry.drive.key: entry for entry in entries}
        drives = sorted(
            self.run.drives.values(), key=lambda d: (d.is_success, d.scores.score_composed)
        )
        return [by_key[drive.key] for drive in drives]

    @cached_property
    def scenarios(self) -> list[ScenarioRow]:
        groups = defaultdict[str, list[Drive]](list)
        for drive in self.run.drives.values():
            for kind in set(drive.kinds):
                groups[kind].append(drive)
        rows = []
        for kind, drives in groups.items():
            met = [drive for drive in drives if kind not in drive.skipped_kinds]
            score = fmean(drive.scores.score_composed for drive in met) if met else None
            successes = sum(drive.is_success for drive in met)
            rows.append(ScenarioRow(kind, len(met), successes, score, len(drives) - len(met)))
        return sorted(rows, key=lambda row: (not row.drives, row.driving_score or 0, row.kind))

    def _entry(self, drive: Drive) -> Entry:
        keypoints_m = next((r.keypoints_m for r in self.routes if r.id == drive.key[0]), [])
        witnessed, video = Witnessed(np.reshape(keypoints_m, (-1, 3))[:, :2]), None
        folder = self.run.sources[drive.key].parent / drive.folder
        if drive.folder and (folder / LINE_FILE).exists():
            witnessed = Witnessed.read(folder)
            video = folder / VIDEO_FILE if (folder / VIDEO_FILE).exists() else None
        events, log = events_of(drive, witnessed), witnessed.log
        drawn = route_map(witnessed.line_m, witnessed.ticks[:, track.POSITION], events)
        animations = [
            animation_of(log, event, self.find_roads) if log else None for event in events
        ]
        return Entry(drive, events, drawn, video, animations)


def write_report(sections: list[Section], overview: Overview, page: Path) -> None:
    def link(path: Path) -> str:
        return quote(os.path.relpath(path.resolve(), page.resolve().parent))

    templates = Environment(
        loader=PackageLoader("pilot_eval.report", ""),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    table = page.with_suffix(".csv")
    names = {"link": link, "table": table, "phrases": PHRASES, "map_px": SIZE_PX}
    text = templates.get_template("page.html").render(sections=sections, overview=overview, **names)
    page.parent.mkdir(parents=True, exist_ok=True)
    page.write_text(text, encoding="utf-8", errors="replace")
    rows = [row for section in sections for row in _rows(section)]
    table.write_text(as_csv(rows), encoding="utf-8-sig", errors="replace", newline="")


def _rows(section: Section) -> list[dict[str, object]]:
    common = {"run": section.title, "server": section.totals.server}
    is_normalised = section.totals.normalised_driving_score is not None
    driven: list[dict[str, object]] = [
        {
            **common,
            "route": drive.key[0],
            "repetition": drive.key[1],
            "status": drive.status,
            "driving_score": drive.scores.score_composed,
            **({"normalised_driving_score": normalised_score(drive)} if is_normalised else {}),
            "route_completion": drive.scores.score_route,
            "infraction_penalty": drive.scores.score_penalty,
            "success": int(drive.is_success),
            "town": drive.town_name,
            "scenarios": " ".join(drive.kinds),
            "skipped_scenarios": drive.skipped_scenarios if section.run.run else "",
            **{kind: len(drive.infractions.get(kind, [])) for kind in INFRACTION_LABELS},
            "reasons": "; ".join(event.text for event in events),
            "details": " ".join(event.reason for event in events if event.reason),
        }
        for drive, events, *_ in section.entries
    ]
    return driven + [
        {**common, "route": name, "repetition": n, "status": "Missing", "driving_score": 0}
        for name, n in section.run.missing
    ]
