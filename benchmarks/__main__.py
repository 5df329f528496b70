"""Print the tables of the docs: `python -m benchmarks [NAME...]`. With no name, all but the slowest."""

import sys
from pkgutil import resolve_name

USUAL = {
    "linking": "linking:accuracy",
    "ablation": "linking:ablation",
    "gren": "gren:accuracy",
    "review": "review:accuracy",
    "entities": "entities:accuracy",
    "fs-ner": "entities:paper",
    "tagging-speed": "speed:tagging",
    "command-speed": "speed:commands",
    "learning-speed": "speed:learning",
    "entity-speed": "entities:speed",
    "format-speed": "formats:speed",
    "memory": "formats:memory",
}
ON_REQUEST = {
    "own-clusters": "entities:own_clusters",
    "teacher": "entities:teacher",
    "survival": "formats:survival",
    "report-speed": "review:speed",
    "spark": "spark:speed",
    "chart": "chart:draw",
}

sections = USUAL | ON_REQUEST
if unknown := set(sys.argv[1:]) - set(sections):
    sys.exit(f"no benchmark {', '.join(sorted(unknown))}; choose from {', '.join(sections)}")
for name in sys.argv[1:] or USUAL:
    resolve_name(f"benchmarks.{sections[name]}")()
