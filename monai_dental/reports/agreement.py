"""The agreement report: tables, Bland-Altman plots and each point's scatter."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Circle, Rectangle

from monai_dental.analysis.agreement import (
    Agreement,
    Tracings,
    agreements,
    between_raters,
    kappas,
    offsets,
    paired_values,
    with_truth,
)
from monai_dental.reports.page import (
    ALERT,
    BAND,
    BOTTOM,
    HEIGHT,
    INK,
    MARGIN,
    MUTED,
    RULE,
    TOP,
    UNITS,
    WIDTH,
    Page,
    figures,
    wrapped,
)

_PLOTTED = (
    "SNA",
    "SNB",
    "ANB",
    "Wits",
    "SN-GoGn",
    "FMA",
    "U1-SN",
    "IMPA",
    "interincisal",
    "overjet",
    "overbite",
    "Co-Gn",
)
_COLOURS = ("#1f77b4", "#e6810f", "#2ca02c", "#c9302c", "#9467bd", "#8c564b", "#e377c2", "#17becf")
_ROWS = 44
_KEY = (
    "The bias is the model's value less the raters' mean, or the first rater's less the second's. The ICC is two-way "
    "random, for absolute agreement and single measures. Brackets are 95 % intervals for independent films."
)
_DIFFERENCES = "The model less the raters, over the mean of the two. The lines are the bias and its 95 % limits."
_POINTS = "In mm, facing right. The circle is 2 mm and the cross is the bias. A point beyond 6 mm lies on the edge."


def agreement_pages(
    films: Sequence[Tracings], groups: Mapping[str, Sequence[Tracings]], warnings: Sequence[str]
) -> Iterator[Page]:
    """The plots give each of the first eight ``groups`` a colour, and each has tables of its own."""
    yield from _tables("All films", films, warnings)
    coloured = groups if 0 < len(groups) <= len(_COLOURS) else {"": films}
    for title, draw in (
        ("Bland-Altman plots", _draw_differences),
        ("The model's points, from the raters'", _draw_points),
    ):
        page = _page(title, "", films)
        for index, (name, colour) in enumerate(zip(coloured, _COLOURS, strict=False)):
            page.text(MARGIN + 35 * index, BOTTOM - 1, f"\N{BLACK CIRCLE} {name[:22]}" * bool(name), 7, color=colour)
        draw(page, films, list(coloured.values()))
        yield page
    for name, own in groups.items():
        yield from _tables(name, own, ())


def _page(title: str, name: str, films: Sequence[Tracings]) -> Page:
    return Page(title, name, [f"{len(films)} films"], None, [films[0].model.model])


def _cells(found: Agreement | None) -> list[str]:
    if not found:
        return ["", "", ""]
    if found.films < 2:
        return [figures(found.unit, found.bias, signed=True), "", ""]
    bias = f"{figures(found.unit, found.bias, signed=True)} ({figures(found.unit, *found.bias_ci95)})"
    return [bias, figures(found.unit, *found.limits95), "{:.2f} ({:.2f} to {:.2f})".format(found.icc, *found.icc_ci95)]


def _tables(name: str, films: Sequence[Tracings], warnings: Sequence[str]) -> Iterator[Page]:
    pairs = with_truth(films), between_raters(films)
    (ours, theirs), classes = map(agreements, pairs), list(map(kappas, pairs))
    rows = [
        [f"{id_} ({each.unit})", str(each.films), *_cells(each), *_cells(theirs.get(id_))] for id_, each in ours.items()
    ]
    for topic, each in classes[0].items():
        own, others = (
            "{:.2f} ({:.2f} to {:.2f})".format(found.kappa, *found.kappa_ci95) if found else ""
            for found in (each, classes[1].get(topic))
        )
        rows.append([f"{topic}, kappa", str(each.films), "", "", own, "", "", others])
    headings = ["", "Films", *["Bias", "95 % limits", "ICC or kappa"] * (2 if theirs else 1)]
    places = (MARGIN, 54, 66, 104, 132, 178, 216, 244)
    for start in range(0, len(rows), _ROWS):
        page = _page("Agreement", name, films)
        bottom = page.notes(MARGIN, WIDTH - 2 * MARGIN, BOTTOM, [*((each, ALERT) for each in warnings), (_KEY, MUTED)])
        step = (bottom - TOP - 4) / (_ROWS + 1)
        for x, text in ((places[2], "The model and the raters"), (places[5], "One rater and the other" * bool(theirs))):
            page.text(x, TOP, text, 7.5, weight="bold")
        for index, row in enumerate([headings, *rows[start : start + _ROWS]]):
            y = TOP + 3.5 + step * index
            if index % 2:
                page.canvas.add_patch(
                    Rectangle((MARGIN - 1, y - step / 2), WIDTH - 2 * MARGIN + 2, step, color=BAND, lw=0)
                )
            for x, cell in zip(places, row, strict=False):
                if cell:
                    page.text(
                        x,
                        y,
                        "undefined" if "nan" in cell else wrapped(cell, 60, 7, 1)[0],
                        7,
                        color=INK if index else MUTED,
                    )
        yield page


def _panels(page: Page, count: int, columns: int) -> Iterator[Axes]:
    width, height = (WIDTH - 2 * MARGIN) / columns, (BOTTOM - TOP - 8) / max(-(-count // columns), 3)
    for index in range(count):
        left, bottom = MARGIN + width * (index % columns) + 7, TOP + height * (index // columns + 1) - 4
        axes = page.figure.add_axes((left / WIDTH, 1 - bottom / HEIGHT, (width - 9) / WIDTH, (height - 9) / HEIGHT))
        axes.tick_params(labelsize=5.5, length=2, pad=1)
        axes.locator_params(nbins=4)
        yield axes


def _draw_differences(page: Page, films: Sequence[Tracings], groups: Sequence[Sequence[Tracings]]) -> None:
    found, values = agreements(with_truth(films)), [paired_values(with_truth(each)) for each in groups]
    ids = [id_ for id_ in _PLOTTED if id_ in found]
    page.text(
        MARGIN,
        BOTTOM - 5,
        _DIFFERENCES,
        7,
        color=MUTED,
    )
    for id_, axes in zip(ids, _panels(page, len(ids), 4), strict=True):
        axes.set_title(f"{id_},{UNITS[found[id_].unit].rjust(2)}", size=7.5, pad=2)
        axes.axhline(0, color=RULE, linewidth=0.6)
        for level, style in zip((found[id_].bias, *found[id_].limits95), ("-", "--", "--"), strict=True):
            axes.axhline(level, color=INK, linewidth=0.6, linestyle=style)
        for own, colour in zip(values, _COLOURS, strict=False):
            pairs = own.get((id_, found[id_].unit), np.zeros((0, 2)))
            axes.plot(pairs.mean(axis=1), pairs[:, 0] - pairs[:, 1], "o", color=colour, markersize=1.8)


def _draw_points(page: Page, films: Sequence[Tracings], groups: Sequence[Sequence[Tracings]]) -> None:
    found, each_group = offsets(with_truth(films)), [offsets(with_truth(each)) for each in groups]
    page.text(
        MARGIN,
        BOTTOM - 5,
        _POINTS,
        7,
        color=MUTED,
    )
    for (id_, every), axes in zip(found.items(), _panels(page, len(found), 6 if len(found) <= 24 else 8), strict=True):
        axes.set(xlim=(-6.2, 6.2), ylim=(6.2, -6.2), aspect="equal", xticks=(-4, 0, 4), yticks=(-4, 0, 4))
        axes.set_title(id_, size=7.5, pad=2, parse_math=False)
        axes.add_patch(Circle((0, 0), 2, fill=False, edgecolor=MUTED, linewidth=0.5))
        for own, colour in zip(each_group, _COLOURS, strict=False):
            points = own.get(id_, np.zeros(0))
            axes.plot(points.real.clip(-6, 6), points.imag.clip(-6, 6), "o", color=colour, markersize=1.1)
        axes.plot(every.real.mean(), every.imag.mean(), "+", color="black", markersize=7)
