"""`report.html`: one file that needs no network. All text from outside passes through `escape`."""

from html import escape
from pathlib import Path

from greylight.verify import plots
from greylight.verify.claims import CLAIMS, GROUPS, group_of
from greylight.verify.findings import Exhibit, Map
from greylight.verify.record import Check, Record, Unchecked, amount
from greylight.verify.run import Outcome
from greylight.verify.walk import FPS

STATIC = Path(__file__).parent / "static"
POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'"
GALLERIES = (  # a title, a line about it, and the groups whose exhibits it holds
    ("Against the baseline", "The earlier run's views, drawn again.", ("baseline",)),
    ("Along the path", "Drag a picture, or use the arrow keys.", ("picture",)),
    ("Against a path trace", "Mitsuba, denoised, and the look. Both in clay.", ("reference",)),
    ("The laws", "What each probe saw.", ("look", "law3", "law4", "law2")),
)
PLOTS = (
    ("structure", "Structure", "% of outlines' contrast that is sharp and in place"),
    ("invented", "Uncaused edges", "% of the picture"),
    ("flicker", "Flicker", "8-bit levels, after motion compensation"),
)


def page(outcome: Outcome) -> str:
    record = outcome.record
    style, script = ((STATIC / f"report.{k}").read_text(encoding="utf-8") for k in ("css", "js"))
    sections = [_header(record), _alerts(record), _tiles(record, outcome.earlier)]
    for title, about, groups in GALLERIES:
        if exhibits := [one for group in groups for one in outcome.exhibits if one.group == group]:
            sections.append(_section(title, about, _gallery(exhibits)))
        if groups == ("picture",) and record.costs:
            sections.append(_plots(record, outcome.earlier))
    sections.append(_section("Every check", "", _table(record)))
    verdict = "Passed" if record.passed else "Failed"
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        f'<meta http-equiv="Content-Security-Policy" content="{POLICY}">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>{verdict}: {escape(record.setup.level)}</title><style>{style}</style></head>\n"
        f"<body><main>{''.join(sections)}</main><script>{script}</script></body></html>\n"
    )


def _section(title: str, about: str, body: str) -> str:
    return f"<section><header><h2>{title}</h2><p>{about}</p></header>{body}</section>\n"


def _state(one: Check | Unchecked) -> str:
    return "unchecked" if isinstance(one, Unchecked) else "passed" if one.passed else "failed"


def _all(record: Record) -> list[Check | Unchecked]:
    found: dict[str, Check | Unchecked] = {one.name: one for one in record.checks}
    found |= {one.name: one for one in record.unchecked}
    return [found[name] for name in CLAIMS if name in found]


def _header(record: Record) -> str:
    setup, verdict = record.setup, "passed" if record.passed else "failed"
    facts = [f"{setup.look} look", f"{setup.style} style", "{}×{}".format(*setup.size)]
    facts += [f"{setup.frames} frames over {setup.frames / FPS:.3g} s"]
    facts += [record.costs.machine] if record.costs else []
    pips = "".join(
        f'<a class="{_state(one)}" href="#{one.name}" title="{one.name}: {_state(one)}"></a>'
        for one in _all(record)
    )
    return (
        f'<header id="top"><div><p class="brand">Greylight {escape(record.greylight)} · verify</p>'
        f"<h1>{escape(setup.level)}</h1><p>{' · '.join(map(escape, facts))}</p></div>"
        f'<div id="verdict"><strong class="{verdict}">{verdict.title()}</strong>'
        f'<p>{record.tally()}</p><nav aria-label="Checks">{pips}</nav></div></header>'
    )


def _alerts(record: Record) -> str:
    failed = "".join(_row(check, anchor=False) for check in record.checks if not check.passed)
    warnings = "".join(f"<li>{escape(warning)}</li>" for warning in record.warnings)
    return (f'<table id="failures">{failed}</table>' if failed else "") + (
        f'<ul id="warnings">{warnings}</ul>' if warnings else ""
    )


def _tiles(record: Record, earlier: Record | None) -> str:
    now, was = _headlines(record), _headlines(earlier) if earlier else {}
    states, tiles = {one.name: _state(one) for one in _all(record)}, ""
    for name, (label, value, unit) in now.items():
        then = f"was {amount(*was[name][1:])}" if name in was else ""
        tiles += (
            f'<a href="#{name}"><span class="dot {states[name]}">{label}</span>'
            f"<b>{amount(value)}<small>{escape(unit)}</small></b><span>{escape(then)}</span></a>"
        )
    return f'<div id="tiles">{tiles}</div>' if tiles else ""


def _headlines(record: Record) -> dict[str, tuple[str, float | None, str]]:
    labels = {"picture.structure": "Structure", "picture.flicker": "Flicker"}
    labels |= {"law2.revisit": "Revisit"}
    labels |= {f"reference.{name}": name.upper() for name in ("psnr", "ssim", "flip")}
    checks = {check.name: check for check in record.checks}
    found = {n: (labels[n], checks[n].value, checks[n].unit) for n in labels if n in checks}
    if record.costs:
        found["cost.frame_time"] = "Frame", record.costs.frame_ms, "ms"
        found["cost.memory"] = "Memory", record.costs.memory_mb, "MB"
    return found


def _gallery(exhibits: list[Exhibit]) -> str:
    figures = ""
    for exhibit in exhibits:
        title, (left, right) = escape(exhibit.title), map(escape, exhibit.labels)
        figures += (
            f'<article class="{exhibit.group}"><h3>{title}</h3><div class="slider">'
            f'<img src="{exhibit.pictures[1]}" alt="{right}">'
            f'<img class="left" src="{exhibit.pictures[0]}" alt="{left}">'
            f'<span class="left">{left}</span><span class="right">{right}</span><i></i>'
            f'<input type="range" aria-label="{title}: {left} or {right}"></div>'
            f'<div class="maps">{"".join(map(_map, exhibit.maps))}</div></article>\n'
        )
    return f'<div class="gallery">{figures}</div>'


def _map(shown: Map) -> str:
    title = escape(shown.title)
    scale = f'<span class="scale">0<i></i>{escape(shown.top)}</span>' if shown.top else ""
    return (
        f'<figure><img src="{shown.picture}" alt="{title}">'
        f"<figcaption><span>{title}</span>{scale}</figcaption></figure>"
    )


def _plots(record: Record, earlier: Record | None) -> str:
    assert record.costs
    limits = {check.name: check.limit for check in record.checks}
    before = earlier.series if earlier else {}

    def card(title: str, unit: str, body: str, kind: str = "") -> str:
        caption = f"<figcaption><h3>{title}</h3><span>{unit}</span></figcaption>"
        return f'<figure class="{kind}">{caption}{body}</figure>'

    def lined(key: str, title: str, unit: str, check: str) -> str:
        plot = plots.line(title, record.series[key], limits.get(check), before.get(key, ()))
        return card(title, unit, plot)

    medians = record.costs.stage_ms
    layers = {name: record.series[f"ms.{name}"] for name in medians}
    legend = "".join(
        f'<li><i style="background:{plots.stage_colour(index)}"></i>{escape(name)}'
        f"<b>{ms:.1f}</b></li>"
        for index, (name, ms) in enumerate(medians.items())
    )
    time = plots.stacked("Frame time", layers, limits.get("cost.frame_time"))
    cards = [lined(key, title, unit, f"picture.{key}") for key, title, unit in PLOTS]
    cards += [
        card("Frame time", "ms by stage, with medians", f"{time}<ul>{legend}</ul>", "wide"),
        lined("memory", "Memory", "MB resident. The path is walked from the right", "cost.memory"),
    ]
    about = "A limit is on the whole path." + (" The baseline is in grey." if earlier else "")
    return _section("Frame by frame", about, f'<div id="plots">{"".join(cards)}</div>')


def _table(record: Record) -> str:
    tables = ""
    for group, title in GROUPS.items():
        if rows := "".join(_row(one) for one in _all(record) if group_of(one.name) == group):
            tables += f"<table><caption>{title}</caption>{rows}</table>"
    return f'<div id="checks">{tables}</div>'


def _row(one: Check | Unchecked, anchor: bool = True) -> str:
    text, state = escape(CLAIMS[one.name].text), _state(one)
    if isinstance(one, Unchecked):
        detail, result = f" {escape(one.why)}", "not checked"
    else:
        detail = ""
        result = f"<b>{escape(amount(one.value, one.unit))}</b><small>{one.bound()}</small>"
    place = f' id="{one.name}"' if anchor else ""
    return (
        f'<tr class="{state}"{place}><td><span class="dot {state}" title="{state}">{text}</span>'
        f"<small><code>{one.name}</code>{detail}</small></td><td>{result}</td></tr>"
    )
