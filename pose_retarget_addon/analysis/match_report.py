"""A comparison as one HTML page that needs nothing else, and as a CSV."""

from html import escape
from pathlib import Path

import numpy as np

from . import match_charts as charts
from .csv_output import write_csv
from .motion_match import Comparison, MotionMatch
from .pose_match import CAP, known_mean, turned_to, worst_segments
from .segments import label

_MOMENTS = 4
_MOMENTS_APART = 1.0  # seconds
_STYLE = """
:root { color-scheme: light dark; --ink: #1c2128; --soft: #59636e; --rule: #d5dae0; --paper: #fff; --line: #216bf2 }
@media (prefers-color-scheme: dark) {
  :root { --ink: #e8ebef; --soft: #a3adb8; --rule: #3a414a; --paper: #16191d; --line: #6aa1ff } }
body { font: 16px/1.45 system-ui, sans-serif; color: var(--ink); background: var(--paper);
  max-width: 56rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere }
h1 { font-size: 1.4rem } h2 { font-size: 1.1rem; margin: 2rem 0 .3rem } p { margin: .3rem 0 }
.score { font-size: 1.4rem } .score b { font-size: 3.5rem; line-height: 1; margin-right: .5rem }
.note, figcaption span { color: var(--soft) }
svg { width: 100%; display: block } .wide { overflow-x: auto } .wide svg { min-width: 36rem }
svg text { fill: var(--soft); font-size: 13px } .rule { stroke: var(--rule) }
.mark { stroke: var(--soft); stroke-dasharray: 5 4 } .stretch { fill: var(--line); opacity: .1 }
.curve { fill: none; stroke: var(--line); stroke-width: 2; stroke-linejoin: round; stroke-linecap: round }
table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums; overflow-wrap: normal }
th, td { text-align: right; padding: .2rem .6rem; border-bottom: 1px solid var(--rule) }
tr > :first-child { text-align: left; padding-left: 0 } tbody th { font-weight: normal }
td:has(.bar) { width: 40% } .bar { height: .7rem; min-width: 2px; outline: 1px solid var(--rule) }
.moments { display: grid; grid-template-columns: repeat(auto-fill, minmax(12rem, 1fr)); gap: 1rem; margin-top: .6rem }
figure { margin: 0; break-inside: avoid } figure svg { background: #2b2f36; border-radius: 6px; stroke-linecap: round }
figcaption { font-size: .9rem; margin-top: .3rem } figcaption span { display: block }
* { print-color-adjust: exact }
"""


def table_path(page: Path) -> Path:
    """Not plain ".csv", which may well be the recording's own name."""
    return page.with_suffix(".scores.csv")


def write_report(comparison: Comparison, page: Path) -> None:
    """The page, and the CSV beside it."""
    page.parent.mkdir(parents=True, exist_ok=True)
    match, names = comparison.match, (comparison.performer.name, comparison.reference.name)
    repetition = np.full(len(match.frames), None)
    for number, found in enumerate(match.repetitions, 1):
        repetition[(match.frames >= found.first_frame) & (match.frames <= found.last_frame)] = number
    header = ["performer", "reference", "repetition", "frame", "seconds", "score", "reference_frame", "seconds_behind"]
    header += [f"{segment}_degrees" for segment in match.frame_angles]
    columns = [match.frames, match.times, match.scores, match.reference_frames, match.lags]
    figures = np.column_stack([*columns, *match.frame_angles.values()]).round(4)
    rows = ((*names, number, *row.tolist()) for number, row in zip(repetition, figures, strict=True))
    write_csv(table_path(page), header, rows)
    page.write_text(_page(comparison), encoding="utf-8", errors="replace")


def summary(match: MotionMatch) -> list[str]:
    """A few lines for the panel and the command line."""
    lines = [f"{match.score:.1%}: {_verdict(match.matched).lower()}", _timing(match)]
    if worst := worst_segments(match.angles, 3):
        lines.append(f"Most off: {_listed(worst).lower()}")
    for number, found in enumerate(match.repetitions, 1):
        lines.append(f"Repetition {number}, frames {found.first_frame:g} to {found.last_frame:g}: {found.score:.1%}")
    return lines


def _verdict(matched: bool) -> str:
    return "Matched" if matched else "Not matched"


def _listed(angles: list[tuple[str, float]]) -> str:
    return ", ".join(f"{label(segment)} {angle:.0f}°" for segment, angle in angles)


def _timing(match: MotionMatch) -> str:
    extremes = ((np.nanmax(match.lags), "behind"), (-np.nanmin(match.lags), "ahead"))
    off = " and ".join(f"{seconds:.1f} s {way}" for seconds, way in extremes if seconds >= 0.05)
    return f"At {match.speed:.0%} of the reference's speed, " + (f"up to {off}" if off else "in time throughout")


def _page(comparison: Comparison) -> str:
    match, settings = comparison.match, comparison.settings
    title = escape(f"“{comparison.performer.name}” against “{comparison.reference.name}”")
    rule = "Facing does not count, but leaning does" if settings.heading_only else "Facing and leaning do not count"
    start, rate = match.frames[0], comparison.performer.rate
    stretches = [((r.first_frame - start) / rate, (r.last_frame - start) / rate) for r in match.repetitions]
    percent, needed = match.scores * 100, settings.threshold * 100
    shown = max(min(np.nanmin(percent), needed) - 2, 0), 100
    scores = charts.line_chart("Score over time", match.times, percent, shown, "%", needed, stretches)
    reach = max(float(np.nanmax(np.abs(match.lags))), 0.2)
    return f"""<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{title}</title><style>{_STYLE}</style></head><body>
<h1>{title}</h1>
<p class="score"><b>{match.score:.1%}</b> {_verdict(match.matched)}</p>
<p>{_timing(match)}.</p>
<p class="note">The score is 100% less the segments' mean error as a share of 90°, after aligning the two in time.
It is a match from {settings.threshold:.0%}. {rule}.{" The reference is mirrored." * settings.mirrored}</p>
<h2>Score over time</h2>
{scores}
<h2>Timing</h2><p class="note">Above zero the performer is behind the reference; below zero, ahead.</p>
{charts.line_chart("Seconds behind", match.times, match.lags, (-reach, reach), " s", 0, stretches)}
{_repetitions(match)}
<h2>Segments</h2>
{_segments(match)}
<h2>Worst moments</h2>
<p class="note">The performer is in colour, from blue (no error) to yellow (45° off or more), and the reference in grey.
Each is seen from the front and from the left.</p>
<div class="moments">{"".join(_moment(comparison, frame) for frame in _worst_frames(match))}</div>
</body></html>
"""


def _table(header: tuple[str, ...], rows: list[tuple[str, ...]]) -> str:
    head = "".join(f"<th>{cell}</th>" for cell in header)
    body = "".join(f"<tr><th>{row[0]}</th>{''.join(f'<td>{cell}</td>' for cell in row[1:])}</tr>\n" for row in rows)
    return f"<table><thead><tr>{head}</tr></thead><tbody>\n{body}</tbody></table>"


def _repetitions(match: MotionMatch) -> str:
    rows: list[tuple[str, ...]] = [
        (str(number), f"{r.first_frame:g} to {r.last_frame:g}", f"{r.speed:.0%}", f"{r.score:.1%}", _verdict(r.matched))
        for number, r in enumerate(match.repetitions, 1)
    ]
    return f"<h2>Repetitions</h2>{_table(('Number', 'Frames', 'Speed', 'Score', 'Result'), rows)}" if rows else ""


def _segments(match: MotionMatch) -> str:
    rows: list[tuple[str, ...]] = []
    for segment, mean in sorted(match.angles.items(), key=lambda pair: 1 if pair[1] is None else -pair[1]):
        if mean is None:
            rows.append((label(segment), "", "n/a", "n/a", "n/a"))
            continue
        bar = f'<div class="bar" style="width:{mean / CAP:.1%};background:{charts.colour(mean)}"></div>'
        most = np.nanmax(match.frame_angles[segment])
        rows.append((label(segment), bar, f"{mean:.1f}°", f"{most:.0f}°", f"{1 - mean / CAP:.0%}"))
    return _table(("Segment", "", "Mean error", "Greatest", "Score"), rows)


def _worst_frames(match: MotionMatch) -> list[int]:
    scores, frames = match.scores.copy(), list[int]()
    while len(frames) < _MOMENTS and not np.isnan(known_mean(scores)):
        frames.append(int(np.nanargmin(scores)))
        scores[np.abs(match.times - match.times[frames[-1]]) < _MOMENTS_APART] = np.nan
    return frames


def _moment(comparison: Comparison, frame: int) -> str:
    match, reference = comparison.match, comparison.reference
    paired = round(match.reference_frames[frame] - reference.first_frame)
    pose = comparison.performer.frames(slice(frame, frame + 1))
    wanted = turned_to(pose, reference.frames(slice(paired, paired + 1)), comparison.settings.heading_only)
    angles = {name: None if np.isnan(a[frame]) else float(a[frame]) for name, a in match.frame_angles.items()}
    return (
        f"<figure>{charts.pose_picture(pose, wanted[0], angles)}<figcaption><b>{match.scores[frame]:.0%}</b> at "
        f"{match.times[frame]:.1f} s, frame {match.frames[frame]:g}"
        f"{''.join(f'<span>{_listed([pair])}</span>' for pair in worst_segments(angles, 3))}</figcaption></figure>"
    )
