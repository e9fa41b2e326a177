"""Draws a logged decision: what the agent believed, and the table that ranked its plans."""

import base64
import textwrap

import cv2
import numpy as np

from agent import overhead, ranking_words
from agent.overhead import Overhead, write
from agent.ranking_words import LoggedCandidate, LoggedDecision
from pilot_core.frames import Pose
from planner.bev import BevExtent

PLAIN_EXTENT = BevExtent(behind_m=16, ahead_m=48, side_m=20)  # where no maps were logged
PANEL_HEIGHT_PX = 400
MAP_WIDTH_PX = 512
TABLE_WIDTH_PX = 640
ROW_PX = 16
TABLE_ROWS = 18  # the rest are only counted
SUMMARY_LINES = 4
SUMMARY_CHARACTERS = 82
TERM_COLUMNS = 4
# Left edges in the table.
NAME_PX, REACH_PX, SCORE_PX, TERMS_PX, TERM_WIDTH_PX, VETO_PX = 10, 100, 152, 198, 68, 472
REACH_WAYPOINT = 3  # of those logged, which are half a second apart


def decision_picture(decision: LoggedDecision) -> np.ndarray:
    size_px = (PANEL_HEIGHT_PX, MAP_WIDTH_PX + TABLE_WIDTH_PX, 3)
    image, beliefs = np.full(size_px, overhead.BACKGROUND, np.uint8), _beliefs(decision)
    top_px = (PANEL_HEIGHT_PX - len(beliefs)) // 2
    image[top_px : top_px + len(beliefs), : beliefs.shape[1]] = beliefs
    write(image, "What the agent believed", (8, ROW_PX))
    write(image, _signal(decision), (8, 2 * ROW_PX))
    key = {
        "followed": overhead.CHOSEN,
        "not vetoed": overhead.CANDIDATE,
        "vetoed": overhead.FAINT,
        "target": overhead.TARGET,
    }
    key |= {"predicted body": overhead.BODY} if "fields_png" in decision else {}
    overhead.write_key(image, key, (8, PANEL_HEIGHT_PX - 10))
    _write_ranking(image[:, MAP_WIDTH_PX:], decision)
    return image


def draw_tracks(
    view: Overhead, decision: LoggedDecision, seen_from: Pose, age_s: float = 0
) -> None:
    """Each has an arrow for a second's travel, and a name if it vetoes a plan."""
    meetings = [each["meets"] for each in decision["candidates"] if "meets" in each]
    for index, track in enumerate(decision["tracks"]):
        velocity_mps = np.array(track["velocity_mps"] or (0.0, 0.0))
        outline_m = np.array(track["outline_m"]) + age_s * velocity_mps
        start_m, vetoes = outline_m.mean(axis=0), any(meets["track"] == index for meets in meetings)
        width_px = 2 if vetoes or velocity_mps.any() else 1  # most that stand are scenery
        view.line(seen_from.to_parent(outline_m), overhead.TRACKED, width_px, is_closed=True)
        if velocity_mps.any():
            view.arrow(seen_from.to_parent([start_m, start_m + velocity_mps]), overhead.TRACKED)
        if vetoes:
            name = f"{ranking_words.track_name(index)}, {ranking_words.track_speed(track)}"
            view.label(name, seen_from.to_parent(start_m), overhead.TRACKED)
    for cell_m in {tuple(meets["cell_m"]) for meets in meetings if meets["track"] is None}:
        view.dots(seen_from.to_parent([cell_m]), overhead.TRACKED, 3)


def draw_chosen_plan(view: Overhead, decision: LoggedDecision, seen_from: Pose) -> None:
    path_m, waypoints_m = decision["plan"]["path_m"], decision["candidates"][0]["waypoints_m"]
    if path_m and waypoints_m:  # a plan that is not finite is logged as null
        view.line(seen_from.to_parent([(0, 0), *path_m]), overhead.CHOSEN)
        view.dots(seen_from.to_parent(waypoints_m), overhead.CHOSEN, 4)


def _beliefs(decision: LoggedDecision) -> np.ndarray:
    fields = decision.get("fields_png")
    extent = BevExtent(**fields["extent"]) if fields else PLAIN_EXTENT
    view = Overhead(extent, min(np.divide((MAP_WIDTH_PX, PANEL_HEIGHT_PX), extent.size_m)))
    if fields:
        occupancy = np.array(list(map(_field, fields["occupancy"])))
        view.road_and_bodies(_field(fields["drivable"]), occupancy)
    for candidate in decision["candidates"][:0:-1]:
        if waypoints_m := candidate["waypoints_m"]:
            view.line([(0, 0), *waypoints_m], _colour(decision, candidate))
            view.dots(waypoints_m, _colour(decision, candidate), 2)
    draw_chosen_plan(view, decision, Pose())
    view.targets(decision["target_points_m"] or np.zeros((0, 2)))
    view.with_ego()
    draw_tracks(view, decision, Pose())
    return view.image


def _field(png_base64: str) -> np.ndarray:
    png = np.frombuffer(base64.b64decode(png_base64), np.uint8)
    return np.asarray(np.asarray(cv2.imdecode(png, cv2.IMREAD_GRAYSCALE)) / 255)


def _colour(decision: LoggedDecision, candidate: LoggedCandidate) -> overhead.Colour:
    if candidate is decision["candidates"][0]:
        return overhead.CHOSEN
    return overhead.FAINT if candidate["failed_gates"] else overhead.CANDIDATE


def _signal(decision: LoggedDecision) -> str:
    chances = {name: chance or 0.0 for name, chance in decision.get("signal", {}).items()}
    name = max(chances, key=chances.__getitem__, default="none")
    if name == "none" or decision["stop_line_m"] is None:
        return ""
    return f"{name.replace('_', ' ')} in {decision['stop_line_m']:.0f} m, {chances[name]:.0%} sure"


def _write_ranking(image: np.ndarray, decision: LoggedDecision) -> None:
    summaries = ranking_words.winner_summary(decision), ranking_words.gates_summary(decision)
    lines = [line for text in summaries for line in textwrap.wrap(text, SUMMARY_CHARACTERS)]
    for row, line in enumerate(lines[:SUMMARY_LINES], start=1):
        write(image, line, (NAME_PX, ROW_PX * row))
    listed = _listed(decision["candidates"])
    terms = ranking_words.deciding_terms(decision, listed)[:TERM_COLUMNS]
    lefts_px = [TERMS_PX + TERM_WIDTH_PX * column for column in range(len(terms))]

    def write_row(row: int, cells: list[str], colour: overhead.Colour) -> None:
        for text, left_px in zip(
            cells, (NAME_PX, REACH_PX, SCORE_PX, *lefts_px, VETO_PX), strict=True
        ):
            write(image, text, (left_px, ROW_PX * (SUMMARY_LINES + row)), colour, overhead.SMALL)

    write_row(1, ["plan", "in 2 s", "score", *(t[:10] for t in terms), "veto"], overhead.TEXT)
    for row, candidate in enumerate(listed, start=2):
        points = ranking_words.points_by_term(decision, candidate)
        cells = [candidate["name"], _reach(candidate), f"{sum(points.values()):.1f}"]
        cells += [f"{points[term]:+.1f}" if round(points[term], 1) else "" for term in terms]
        first, *more = ranking_words.vetoes(candidate) or [""]
        write_row(row, [*cells, first + " +" * len(more)], _colour(decision, candidate))
    if unlisted := len(decision["candidates"]) - len(listed):
        at_px = (NAME_PX, ROW_PX * (SUMMARY_LINES + TABLE_ROWS + 2))
        write(image, f"and {unlisted} more", at_px, overhead.FAINT, overhead.SMALL)


def _listed(candidates: list[LoggedCandidate]) -> list[LoggedCandidate]:
    """The vetoed come by score, and get up to half of the rows: the best of them was wanted."""
    chosen, *others = candidates
    safe = [candidate for candidate in others if not candidate["failed_gates"]]
    vetoed = [candidate for candidate in others if candidate["failed_gates"]]
    vetoed.sort(key=lambda candidate: -(candidate["score"] or 0.0))
    room = TABLE_ROWS - 1 - min(len(vetoed), TABLE_ROWS // 2)
    return [chosen, *safe[:room], *vetoed][:TABLE_ROWS]


def _reach(candidate: LoggedCandidate) -> str:
    waypoints_m = candidate["waypoints_m"]
    return f"{np.hypot(*waypoints_m[REACH_WAYPOINT]):.0f} m" if waypoints_m else ""
