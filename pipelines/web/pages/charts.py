"""What all charts share. Pygal draws them as SVG on the server, so their labels do not depend on the browser."""

from collections.abc import Iterable
from math import ceil, floor, log10
from typing import TYPE_CHECKING, TypeVar

from markupsafe import Markup
from pygal import Graph
from pygal.style import Style

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

Chart = TypeVar("Chart", bound=Graph)
Tick = tuple[float, str]

WIDTH = 520
# Pygal reserves space for labels of this size, which style.css uses on a phone, where the chart is scaled down.
LABEL_FONT_SIZE = 17


def create_chart(
    chart_type: type[Chart], height: int, x_ticks: Iterable[Tick], y_ticks: Iterable[Tick], **options: object
) -> Chart:
    """Return an empty chart. A tick is a coordinate and its label; `options` are Pygal's."""
    chart = chart_type(
        width=WIDTH,
        height=height,
        margin=8,
        margin_right=24,
        show_legend=False,
        truncate_label=-1,
        disable_xml_declaration=True,
        css=[],
        js=[],
        style=Style(
            label_font_size=LABEL_FONT_SIZE,
            major_label_font_size=LABEL_FONT_SIZE,
            title_font_size=15,
            value_font_size=0,
        ),
        **options,
    )
    chart.x_labels = [{"value": value, "label": label} for value, label in x_ticks]
    chart.y_labels = [{"value": value, "label": label} for value, label in y_ticks]
    return chart


def render_chart(chart: Graph, description: str) -> Markup:
    """Return `chart` as inline SVG, without the styles and script that the content security policy forbids."""

    def clean_svg(root: "Element") -> "Element":
        del root.attrib["id"]  # it is random, and would make every rendering differ
        root.attrib.update({"role": "img", "aria-label": description})
        for parent in list(root.iter()):
            parent.attrib.pop("style", None)
            is_tick = "guides" in parent.get("class", "")
            for child in list(parent):
                tag = child.tag.rpartition("}")[2] if isinstance(child.tag, str) else "comment"
                if tag in ("comment", "defs", "desc") or (tag == "title" and (is_tick or parent is root)):
                    parent.remove(child)
        return root

    chart.add_xml_filter(clean_svg)
    return Markup(chart.render(is_unicode=True))


def compute_linear_ticks(low: float, high: float, min_step: float = 0, max_count: int = 6) -> list[Tick]:
    """Return evenly spaced round numbers that enclose `low` and `high`, each labelled exactly."""
    span = (high - low) or abs(high) or 1
    magnitude = 10 ** floor(log10(span / max_count))
    steps = (max(magnitude * factor, min_step) for factor in (1, 2, 5, 10, 20, 50))
    step = next(step for step in steps if ceil(high / step) - floor(low / step) < max_count)
    decimals = max(0, -floor(log10(step)))
    first = floor(low / step)
    last = max(ceil(high / step), first + 1)
    return [(index * step, f"{index * step:,.{decimals}f}") for index in range(first, last + 1)]
