"""The race as an SVG bar chart."""

WIDTH, LABELS, ROOM, BAR, GROUP, TOP = 760, 150, 440, 15, 46, 40
OURS, THEIRS = "#1768ac", "#aab2bb"


def bar(y: int, length: float, colour: str, label: str) -> str:
    return (
        f'<rect x="{LABELS}" y="{y}" width="{length:.1f}" height="{BAR}" fill="{colour}"/>'
        f'<text x="{LABELS + length + 6:.1f}" y="{y + 12}">{label}</text>'
    )


def draw(results: list[tuple[str, float, str, float]]) -> str:
    """Each result is a table, lakemount's seconds, the fastest peer, and its seconds."""
    scale = ROOM / max(max(ours, theirs) for _, ours, _, theirs in results)
    height = TOP + GROUP * len(results)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" width="{WIDTH}"'
        ' font-family="sans-serif" font-size="12" fill="#222">',
        f'<rect width="{WIDTH}" height="{height}" fill="white"/>',
        '<text x="10" y="22" font-weight="bold">Seconds to the last row, beside the fastest peer</text>',
    ]
    for number, (table, ours, peer, theirs) in enumerate(results):
        y = TOP + GROUP * number
        parts += [
            f'<text x="{LABELS - 8}" y="{y + 20}" text-anchor="end">{table}</text>',
            bar(y, ours * scale, OURS, f"{ours:.2f} lakemount"),
            bar(y + BAR + 2, theirs * scale, THEIRS, f"{theirs:.2f} {peer}"),
        ]
    return "\n".join([*parts, "</svg>\n"])
