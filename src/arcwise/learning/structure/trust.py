"""Lets the data say how far each source of beliefs deserves trust."""

import dataclasses

from arcwise.learning.structure.settings import Settings
from arcwise.model.dataset import Dataset
from arcwise.runtime.notices import notify


def settle_trust(dataset: Dataset, settings: Settings) -> Settings:
    """Replace every trust="auto" by the number that the rows support, and tell the user. Rows may have gaps."""
    knowledge = settings.knowledge
    if knowledge is None or all(source.trust != "auto" for source in knowledge.beliefs().values()):
        return settings
    from arcwise.learning.structure.trust_evidence import supported_trusts, with_trusts

    found = supported_trusts(dataset, settings, knowledge)
    told = ", ".join(f"{name} {trust:g}" for name, trust in found.items())
    notify(f"Trust set by the data, from 0 (ignored) to 1 (taken as stated): {told}.")
    return dataclasses.replace(settings, knowledge=with_trusts(knowledge, found))
