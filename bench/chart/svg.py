"""What the charts and the manual's pictures are drawn with."""

import math
from dataclasses import dataclass
from xml.etree.ElementTree import Element, SubElement, indent, tostring

# A picture has no background. These colours stand out from both white and near black.
INK = "#767d86"
BLUE, RED, GREEN = "#2f81f7", "#e5534b", "#2da44e"
AMBER, PURPLE, TEAL = "#bf8700", "#a371f7", "#1b9aaa"


@dataclass(frozen=True)
class LogAxis:
    """Puts the values from `low` to `high` on the pixels from `start` to `end`."""

    low: float
    high: float
    start: float
    end: float

    def place(self, value: float) -> float:
        along = math.log(value / self.low, self.high / self.low)
        return self.start + along * (self.end - self.start)


def add(parent: Element, tag: str, text: str | None = None, **attributes: float | str) -> Element:
    spelled = {
        key.replace("_", "-"): value if isinstance(value, str) else f"{round(value, 2):g}"
        for key, value in attributes.items()
    }
    child = SubElement(parent, tag, spelled)
    child.text = text
    return child


def label(
    parent: Element, text: str, x: float, y: float, anchor: str = "start", **style: float | str
) -> None:
    add(parent, "text", text, x=x, y=y, text_anchor=anchor, **style)


def line(
    parent: Element, *points: tuple[float, float], stroke: str = INK, **style: float | str
) -> None:
    path = " ".join(f"{round(x, 1):g},{round(y, 1):g}" for x, y in points)
    add(parent, "polyline", points=path, fill="none", stroke=stroke, **style)


def canvas(title: str, subtitle: str, width: int, height: int) -> Element:
    svg = Element("svg", xmlns="http://www.w3.org/2000/svg", role="img", fill=INK)
    svg.attrib |= {"width": str(width), "height": str(height), "viewBox": f"0 0 {width} {height}"}
    svg.attrib |= {"font-family": "Helvetica, Arial, sans-serif", "font-size": "13"}
    add(svg, "title", title)
    label(svg, title, 8, 20, font_size=15, font_weight="bold")
    label(svg, subtitle, 8, 39)
    return svg


def serialise(svg: Element) -> str:
    indent(svg)
    return tostring(svg, encoding="unicode") + "\n"
