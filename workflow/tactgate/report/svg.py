"""Draw small charts as inline SVG, about as wide as a phone. All text is escaped."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

from markupsafe import Markup

BLUE, ORANGE, RED = "#2b6cb0", "#c05621", "#c53030"
MUTED, ZONE, INK = "#718096", "#dde3ea", "#1a202c"
WIDTH, RIGHT, TOP, BOTTOM, ROW = 420, 18, 10, 44, 26
MAX_LABEL = 19

Span = tuple[float, float]
Values = Iterable[float]


def element(tag: str, content: Any = "", **attributes: Any) -> Markup:
    pairs = (
        Markup(' {}="{}"').format(
            name.replace("_", "-"), round(v, 2) if isinstance(v, float) else v
        )
        for name, v in attributes.items()
    )
    return Markup("<{0}{1}>{2}</{0}>").format(tag, Markup().join(pairs), content)


def picture(shapes: Iterable[Markup], height: float) -> Markup:
    return element("svg", Markup().join(shapes), viewBox=f"0 0 {WIDTH} {height}")


def truncate_label(label: str) -> str:
    """Cut a label to one line, about `MAX_LABEL` Latin letters wide."""
    text, width = "", 0
    for character in label[: MAX_LABEL + 1]:
        width += 1 + (character >= "\u2e80")
        if width > MAX_LABEL:
            return text[:-1] + "…"
        text += character if character.isprintable() else " "
    return text


def ticks(span: Span, whole: bool = False) -> list[float]:
    """Return up to six round values within the span."""
    rough = (span[1] - span[0]) / 5.5
    unit = 10.0 ** math.floor(math.log10(rough))
    step = max(next(unit * m for m in (1, 2, 5, 10) if unit * m >= rough), whole)
    first, last = math.ceil(span[0] / step - 1e-9), math.floor(span[1] / step + 1e-9)
    return [at * step for at in range(first, last + 1)]


def axis_span(values: Values, low: float | None = None) -> Span:
    """Return a span with a margin round the values. It starts at `low`, if that is given."""
    least, most = min(values := list(values)), max(values)
    least = least if low is None else low
    margin = max(0.08 * (most - least), 0.005)
    return least - margin * (low is None), most + margin


class Plot:
    """A plot is a pair of axes to draw on. `y` is a span, or the names of rows from the top down.

    `percent` and `whole` name the axes, "x" or "y", whose values are shares or counts.
    """

    def __init__(
        self,
        x: Span,
        y: Span | list[str],
        labels: Sequence[str],
        percent: str = "",
        whole: str = "",
    ) -> None:
        def marks(axis: str, span: Span) -> list[tuple[float, str]]:
            scale, unit = (100, "%") if axis in percent else (1, "")
            return [(at, f"{scale * at:,.8g}{unit}") for at in ticks(span, axis in whole)]

        if isinstance(y, list):
            rows: list[tuple[float, str]] = list(enumerate(map(truncate_label, y)))
            self.y_span, self.floor = (len(y) - 0.5, -0.5), TOP + ROW * len(y)
            self.left = 14 + 7 * min(MAX_LABEL, max(len(name.encode()) for name in y))
        else:
            rows, self.y_span, self.floor, self.left = marks("y", y), y, 220, 64
        self.x_span, self.shapes, self.legend = x, list[Markup](), dict[str, str]()
        for at, name in rows:
            self.line(x, (at, at), "#edf0f4", width=1)
            self._text(name, x=self.left - 7, y=self._y(at) + 4, text_anchor="end")
        for at, name in marks("x", x):
            self._add("path", d=f"M{self._x(at):.1f} {self.floor}v4", stroke=MUTED)
            self._text(name, x=self._x(at), y=self.floor + 18)
        self.line(x, [self.y_span[0]] * 2, MUTED, width=1)
        self._text(labels[0], x=(self.left + WIDTH - RIGHT) / 2, y=self.floor + 38)
        for label in labels[1:]:
            self._text(label, transform=f"translate(12 {(self.floor + TOP) / 2}) rotate(-90)")

    def _x(self, value: float) -> float:
        share = (float(value) - self.x_span[0]) / (self.x_span[1] - self.x_span[0])
        return self.left + min(max(share, 0), 1) * (WIDTH - RIGHT - self.left)

    def _y(self, value: float) -> float:
        share = (float(value) - self.y_span[0]) / (self.y_span[1] - self.y_span[0])
        return self.floor - min(max(share, 0), 1) * (self.floor - TOP)

    def _add(self, tag: str, content: str = "", /, **attributes: Any) -> None:
        self.shapes.append(element(tag, content, **attributes))

    def _text(self, text: str, **place: Any) -> None:
        self._add("text", text, **{"text_anchor": "middle"} | place)

    def _key(self, label: str, sign: str, colour: str) -> None:
        if label:
            self.legend[label] = element("b", sign, style=f"color:{colour}")

    def line(
        self,
        x: Values,
        y: Values,
        colour: str,
        label: str = "",
        width: float = 2,
        dash: bool = False,
    ) -> None:
        points = " ".join(f"{self._x(a):.1f},{self._y(b):.1f}" for a, b in zip(x, y, strict=True))
        style = {"stroke_width": width} | ({"stroke_dasharray": "4 3"} if dash else {})
        self._add("polyline", points=points, fill="none", stroke=colour, **style)
        self._key(label, "╌╌" if dash else "━", colour)

    def dots(self, x: Values, y: Values, colour: str, label: str = "", radius: float = 3.5) -> None:
        for a, b in zip(x, y, strict=True):
            self._add("circle", cx=self._x(a), cy=self._y(b), r=radius, fill=colour)
        self._key(label, "●", colour)

    def star(self, x: float, y: float, colour: str, label: str) -> None:
        path = "m0-10l2.7 6.3 6.8 .6-5.2 4.5 1.6 6.7-5.9-3.6-5.9 3.6 1.6-6.7-5.2-4.5 6.8-.6z"
        self._add("path", d=f"M{self._x(x):.1f} {self._y(y):.1f}{path}", fill=colour, stroke="#fff")
        self._key(label, "★", INK)

    def box(self, x: Span, y: Span, colour: str, label: str = "") -> None:
        left, right, low, high = *map(self._x, x), *map(self._y, y)
        self._add(
            "path", d=f"M{left:.1f} {low:.1f}H{right:.1f}V{high:.1f}H{left:.1f}z", fill=colour
        )
        self._key(label, "■", colour)

    def error_bar(self, x: float, y: float, bounds: Values, colour: str, label: str = "") -> None:
        self.line(bounds, (y, y), colour, width=1.5)
        self.dots([x], [y], colour, label)

    def __html__(self) -> Markup:
        keys = (element("span", sign + " " + label) for label, sign in self.legend.items())
        legend = element("div", Markup(" ").join(keys), **{"class": "legend"})
        return legend + picture(self.shapes, self.floor + BOTTOM)
