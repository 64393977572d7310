"""This module reads the `lineage` facet, in which an event says which datasets feed which."""

from typing import Any

from lab.lineage.model.events import Namer, entries, is_named, mapping, text
from lab.lineage.model.facets import EVERY_ROW, Derivation, column_sources, unreadable
from lab.lineage.model.graph import Name
from lab.lineage.model.records import Use


def job_lineage(job: Name, facet: object, name_of: Namer) -> tuple[tuple[Use, ...], frozenset[str]]:
    """Return a use for each dataset that the facet fills, and warnings of what cannot be followed."""
    listed = mapping(facet).get("entries")
    targets = [entry for entry in entries(listed) if _is_dataset(entry) and _says_something(entry)]
    jobs = [entry for entry in entries(listed) if _is_job(entry)]
    into_jobs = [source for entry in jobs for source in entries(entry.get("inputs"))]
    warnings = set(_other_jobs(job, [*jobs, *into_jobs], job, name_of))
    if not isinstance(listed, list) or len(targets) + len(jobs) != len(listed):
        warnings.add(unreadable("lineage", "the job"))
    read = {name_of(source) for source in into_jobs if _is_dataset(source)}
    uses = (_use(name_of(entry), entry, name_of, job, read) for entry in targets)
    return tuple(uses), frozenset(warnings)


def dataset_lineage(dataset: Name, facet: object, name_of: Namer) -> Use:
    if _says_something(mapping(facet)):
        return _use(dataset, mapping(facet), name_of, None, set())
    return Use(dataset, "explicit", open_ended=True, warnings=(unreadable("lineage", dataset),))


def _use(target: Name, entry: dict[str, Any], name_of: Namer, job: Name | None, read: set[Name]) -> Use:
    inputs = _listed(entry.get("inputs") or [])
    derivations = {
        Derivation(source, None, how or EVERY_ROW) for source, how in column_sources(inputs, name_of)
    }
    fields = entry.get("fields") or {}
    named = [*inputs, *([] if isinstance(fields, dict) else [{}])]
    for field, lineage in mapping(fields).items():
        sources = _listed(mapping(lineage).get("inputs"))
        named += sources
        datasets = [source for source in sources if not _is_job(source)]
        columns = list(column_sources(datasets, name_of))
        # A field that also comes from a dataset as a whole is left unexplained, which makes it unknown.
        if field and len(columns) == len(datasets):
            derivations.update(Derivation(source, field, how) for source, how in columns)
        is_generated = entry.get("inputs") == [] and not datasets and not any(map(is_named, sources))
        if field and (not sources or is_generated):
            derivations.add(Derivation(None, field))
    warnings = _other_jobs(target, named, job, name_of)
    if not all(_is_dataset(source) or _is_job(source) for source in named):
        warnings.append(unreadable("lineage", target))
    # What comes through a job may come from anything that the job reads.
    open_ended = bool(warnings) or (entry.get("inputs") != [] and any(map(_is_job, named)))
    names = {name_of(source) for source in named if _is_dataset(source)} | (read if open_ended else set())
    return Use(
        target,
        "explicit",
        derivations=frozenset(derivations),
        sources=tuple(sorted(names)),
        open_ended=open_ended,
        warnings=tuple(sorted(set(warnings))),
    )


def _other_jobs(subject: Name, nodes: list[dict[str, Any]], own: Name | None, name_of: Namer) -> list[str]:
    jobs = {name_of(node) for node in nodes if _is_job(node) and is_named(node)} - {own}
    return [f"the lineage facet links {subject} to the job {job}, which is not followed" for job in jobs]


def _listed(inputs: object) -> list[dict[str, Any]]:
    """Return a list's entries. Whatever is no entry stays as an empty one, so that it is noticed."""
    return [mapping(each) for each in (inputs if isinstance(inputs, list) else [inputs])]


def _says_something(entry: dict[str, Any]) -> bool:
    return entry.get("inputs") is not None or bool(entry.get("fields"))


def _is_job(node: dict[str, Any]) -> bool:
    return text(node.get("type")).upper() == "JOB"


def _is_dataset(node: dict[str, Any]) -> bool:
    return text(node.get("type")).upper() in ("DATASET", "") and is_named(node)
