"""A bar chart of speed relative to CTranslate2, as SVG."""

from html import escape

from process import Json
from targets import ratios

SERIES = {
    "ctranslate2": ("CTranslate2 int8", "#9aa0a6"),
    "tenure": ("Tenure int8", "#0072b2"),
    "fast": ("Tenure --fast", "#e69f00"),
}
WIDTH, MARGIN, LABELS, BAR = 640, 12, 150, 12


def text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}"{style}>{escape(words)}</text>'


def box(x: float, y: float, width: float, colour: str) -> str:
    return f'<rect x="{x:.0f}" y="{y:.0f}" width="{width:.1f}" height="{BAR - 1}" fill="{colour}"/>'


def chart(models: dict[str, Json], title: str) -> str:
    """`models` has each model's rows of the speed section, by its name."""
    longest = max(max(ratios(rows, name)) for rows in models.values() for name in SERIES)
    unit = (WIDTH - LABELS - 60) / longest
    bold = ' font-weight="bold"'
    parts = [text(MARGIN, 22, title, bold)]
    for index, (label, colour) in enumerate(SERIES.values()):
        x = LABELS + 140 * index
        parts += [box(x, 34, BAR, colour), text(x + BAR + 5, 44, label)]
    y = 52
    for model, rows in models.items():
        parts.append(text(MARGIN, y + 16, model, bold))
        y += 24
        for index, workload in enumerate(rows):
            parts.append(text(MARGIN, y + 2 * BAR - 2, workload))
            for name, (_, colour) in SERIES.items():
                ratio = ratios(rows, name)[index]
                parts.append(box(LABELS, y, ratio * unit, colour))
                parts.append(text(LABELS + ratio * unit + 4, y + BAR - 2, f"{ratio:.1f}x"))
                y += BAR
            y += 6
    height = y + MARGIN
    font = 'font-family="sans-serif" font-size="11" fill="#202124"'
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" {font}>',
            f'<rect width="{WIDTH}" height="{height}" fill="white"/>',
            *parts,
            "</svg>\n",
        ]
    )
