"""The report's bar chart, as SVG."""

from xml.etree.ElementTree import Element, SubElement, tostring

from redisnav.evaluation.report_markup import printable
from redisnav.evaluation.scores import ANSWER, PAGE_HEADLINE, headline
from redisnav.evaluation.summary import Summary

_COLOURS = ("#b3261e", "#4a6fa5")
_MEASURES = {ANSWER: (ANSWER, "answer@500"), PAGE_HEADLINE: (PAGE_HEADLINE, "recall@5")}
_LEFT, _TOP, _SCALE, _MARGIN = 190, 40, 400, 50
_BAR, _ROW = 14, 42
_MAX_LABEL = 24


def draw_chart(summary: Summary) -> str:
    lead = headline(summary.overall.scores)
    colours = dict(zip(_MEASURES[lead], _COLOURS, strict=True))
    lines = [("overall", summary.overall), *summary.groups.items()]
    groups = [(name, of.scores) for name, of in lines if lead in of.scores]
    bottom = _TOP + _ROW * len(groups)
    svg = Element("svg", xmlns="http://www.w3.org/2000/svg", role="img", style="font: 12px sans-serif")
    svg.attrib |= {"width": str(_LEFT + _SCALE + _MARGIN), "height": str(bottom + 26)}
    _add(svg, "title", f"{' and '.join(colours)} of {summary.target}")
    _add(svg, "rect", width="100%", height="100%", fill="white")  # readable on a dark page too
    for tick in (0, 0.25, 0.5, 0.75, 1):
        x = _LEFT + _SCALE * tick
        _add(svg, "line", x1=x, x2=x, y1=_TOP - 6, y2=bottom, stroke="#ddd")
        _add(svg, "text", str(tick), x=x, y=bottom + 16, text_anchor="middle", fill="#555")
    for place, (measure, colour) in enumerate(colours.items()):
        _add(svg, "rect", x=_LEFT + 100 * place, y=10, width=12, height=12, fill=colour)
        _add(svg, "text", measure, x=_LEFT + 100 * place + 18, y=20)
    for row, (name, scores) in enumerate(groups):
        top = _TOP + _ROW * row
        label = name[: _MAX_LABEL - 1] + "…" if name[_MAX_LABEL:] else name
        _add(svg, "text", label, x=_LEFT - 10, y=top + _BAR + 4, text_anchor="end")
        for place, (measure, colour) in enumerate(colours.items()):
            y, length = top + (_BAR + 1) * place, round(_SCALE * scores[measure], 1)
            _add(svg, "rect", x=_LEFT, y=y, width=length, height=_BAR, fill=colour)
            _add(svg, "text", f"{scores[measure]:.3f}", x=_LEFT + length + 5, y=y + _BAR - 3)
    return tostring(svg, encoding="unicode") + "\n"


def _add(svg: Element, tag: str, text: str = "", **attributes: object) -> None:
    element = SubElement(svg, tag, {name.replace("_", "-"): str(value) for name, value in attributes.items()})
    element.text = printable(text)
