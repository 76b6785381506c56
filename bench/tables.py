"""Prints results as Markdown tables, a row as soon as it is measured."""

import statistics


def heading(title, *columns):
    print(f"\n### {title}\n")
    row(*columns)
    row(*["---"] * len(columns))


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def duration(seconds):
    return f"{seconds:,.1f} s" if seconds >= 10 else f"{seconds:.3g} s" if seconds >= 1 else f"{1e3 * seconds:.3g} ms"


def cost(result):
    """Spell a tool's time and peak memory."""
    if "seconds" not in result:
        return "failed"
    if result.get("unfinished"):
        return f"over {duration(result['seconds'])}"
    return duration(result["seconds"]) + (f", {result['megabytes']:,.0f} MB" if result["megabytes"] else "")


def race(title, tools, cases):
    """Print arcwise beside its peers. `cases` yields a label and a result for each tool, arcwise's first."""
    heading(title, "Case", *tools, "Lead over the fastest peer")
    leads = []
    for label, results in cases:
        leads.append(min(each["seconds"] for each in results[1:] if "seconds" in each) / results[0]["seconds"])
        row(label, *map(cost, results), f"{leads[-1]:.1f}x")
    print(f"\nGeometric mean {statistics.geometric_mean(leads):.1f}x; least {min(leads):.1f}x.", flush=True)
