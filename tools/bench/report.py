"""The results, as a table, JSON and a chart."""

import json
import statistics
from pathlib import Path
from typing import Any

from workers import Contender, Group

Result = dict[str, Any]
SCALES = {"s": 1, "ms": 1e3, "µs": 1e6, "ns": 1e9, "MB": 1e-6}


def ratio(own: Contender, other: Contender) -> float:
    """Return the median, over the rounds, of one's time divided by the other's."""
    return statistics.median(a / b for a, b in zip(own.times, other.times, strict=True))


def targets(own: Contender, base: Contender) -> list[Result]:
    found = []
    if own.at_most:
        found.append({"target": f"≤ {own.at_most:.3g}", "met": ratio(own, base) <= own.at_most})
    for other in own.ahead_of:
        lead = "ahead of" if own.by == 1 else f"{own.by:g} times"
        found.append({"target": f"{lead} {other.label}", "met": ratio(other, own) > own.by})
    return found


def summarise(group: Group) -> Result:
    rows = []
    for own in group.contenders:
        base = own.against or group.contenders[0]
        quartiles = own.times * 3
        if len(own.times) > 1:
            quartiles = statistics.quantiles(own.times, method="inclusive")
        low, median, high = (SCALES[group.unit] * seconds for seconds in quartiles)
        figures = {"median": median, "quartiles": [low, high], "ratio": ratio(own, base)}
        rows.append({"label": own.label, **figures, "targets": targets(own, base)})
    return {"title": group.title, "unit": group.unit, "rows": rows}


def figure(number: float) -> str:
    return f"{number:,.0f}" if number >= 100 else f"{number:#.3g}"


def table(group: Result) -> str:
    lines = [
        f"| {group['title']} | Median, {group['unit']} | Quartiles | Ratio | Target |",
        "|---|---|---|---|---|",
    ]
    for row in group["rows"]:
        verdicts = "; ".join(
            f"{t['target']}: {'met' if t['met'] else '**missed**'}" for t in row["targets"]
        )
        spread = " to ".join(map(figure, row["quartiles"]))
        lines.append(
            f"| {row['label']} | {figure(row['median'])} | {spread} | {figure(row['ratio'])} | {verdicts} |"
        )
    return "\n".join(lines) + "\n"


def chart(results: Result, path: Path) -> None:
    """Draw the first group, fastest first."""
    import matplotlib.figure  # noqa: PLC0415 - the tables are written without it

    group = results["groups"][0]
    rows = sorted(group["rows"], key=lambda row: -row["ratio"])
    picture = matplotlib.figure.Figure(figsize=(8, 1.2 + 0.27 * len(rows)), layout="constrained")
    axes = picture.subplots()
    bars = axes.barh(
        [row["label"].replace("`", "") for row in rows],
        [row["ratio"] for row in rows],
        color=["#1f6feb" if "Kernport" in row["label"] else "#afb8c1" for row in rows],
    )
    axes.bar_label(bars, fmt="%.2f", padding=3)
    axes.axvline(1, color="#57606a", linewidth=0.8, linestyle=":")
    axes.spines[["top", "right"]].set_visible(False)
    axes.margins(y=0.01)
    axes.set_xlabel(f"Time, as a multiple of {group['rows'][0]['label'].replace('`', '')}")
    picture.suptitle(f"{group['title']} ({results['machine']})", fontsize=11)
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        picture.savefig(path, metadata={"Date": None})


def write(results: Result, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "results.json").write_text(json.dumps(results, indent=1))
    (folder / "results.md").write_text("\n".join(map(table, results["groups"])), encoding="utf-8")
    chart(results, folder / "chart.svg")
    print(f"results.md, results.json and chart.svg are in {folder}")
