"""The steps from a table to a model."""

import warnings
from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial
from typing import Any

from cutplane.estimators.base.parameters import RULES, check_parameters
from cutplane.folding.regions import region_of
from cutplane.progress import bar, stage
from cutplane.region.io.storage import Record
from cutplane.region.parts import assembled, parts_of
from cutplane.schema.columns import BY_VALUE, Number
from cutplane.schema.features import Features
from cutplane.schema.inference import Schema, categorical_places
from cutplane.sources import Chunk, MappedSource, Source, count_rows, loaded
from cutplane.tables.cells import GAP_SPELLINGS, as_text
from cutplane.tables.conversion import Roles
from cutplane.tables.delimited import tidy
from cutplane.tables.opening import Format
from cutplane.threads import cores
from cutplane.workflow import alarms
from cutplane.workflow.allowance import FINAL_SHARE, TRIAL_SHARE, Allowance
from cutplane.workflow.classes import SIDES, Labelling
from cutplane.workflow.columns import as_list, features_among, find_feature
from cutplane.workflow.model import TableModel
from cutplane.workflow.purposes import Division, Purpose, divided
from cutplane.workflow.reading import Input, opened_input
from cutplane.workflow.recipe import Recipe
from cutplane.workflow.report import Report, about_model, confusion_table, report_of, tested
from cutplane.workflow.survey import survey_of


def fit_table(
    data: Any,
    target: str | None = None,
    *,
    envelope: float | None = None,
    inner: Any = None,
    estimator: Any = None,
    group: str | None = None,
    time: str | None = None,
    weight: str | None = None,
    false_alarms: float | None = None,
    time_limit: float | None = None,
    ignore: Sequence[str] = (),
    categorical_features: Sequence[str] = (),
    keep_features: Sequence[str] = (),
    skip_unlabelled: bool = False,
    scheduler: str | None = None,
    verbose: bool = False,
    **options: Any,
) -> TableModel:
    """Hold a quarter of the rows out, choose the settings on the rest, test, and refit on all of them.

    Parameters
    ----------
    data : frame, Dask frame or path
    target : str
        The column of labels. A file's columns may also be counted, as in ``"#5"``.
    envelope : float, optional
        A coverage, such as 0.99, in place of a target: fit a :class:`PolytopeEnvelope`, with the labels "inside" and
        "outside". The report's error is the share of held-out rows that it leaves outside.
    inner : label, optional
        The class inside, against all others. By default it is whichever of two does better, and with more each gets a
        region.
    estimator : optional
        One that has a region. Without one, a polytope's side, C and facets are cross-validated.
    group, time : str, optional
        Test on whole groups, or on the latest rows. ``time="#0"`` is the table's own order.
    weight : str, optional
        A column that says how many copies each row stands for.
    false_alarms : float, optional
        Move the boundary, on another quarter of the rows, to turn away at most this share of the inner class. There is
        no refit then, so the report is of the model itself.
    time_limit : float, optional
        Seconds for the whole call. The table is always read to its end.
    ignore, categorical_features, keep_features : list of str
        Columns to leave out; to read as categories; and to keep though they look like IDs or dates.
    skip_unlabelled : bool, default=False
    scheduler : str, optional
        The address of a Dask cluster that is to hold the rows.
    verbose : bool, default=False
        Show progress bars.
    C, n_facets, n_pieces, max_facet_features, class_weight : optional
        In place of an estimator, as for :class:`PolytopeSolver`. What is given is not searched for.
    n_terms, union : optional
        Fit a :class:`LiftedPolytope` or a :class:`PolytopeUnion` instead.
    increasing, decreasing : list of str, optional
        Columns of which more can only raise, or only lower, the violation. They need ``inner``.
    decimal, encoding, no_header, gaps, sheet, skip_rows : optional
        For a file: its decimal mark, its text encoding, that its first row is data, its markers of gaps, a workbook's
        sheet, and how many rows below the header are no data.
    """
    file_format = Format(**{name: options.pop(name) for name in Format._fields if name in options})
    if file_format.gaps is not None:
        markers = [as_text(marker, file_format.decimal) for marker in as_list(file_format.gaps)]
        file_format = file_format._replace(gaps=markers)
    unknown = options.keys() - Recipe._fields
    if unknown:
        raise TypeError(f"fit_table() got an unexpected keyword argument {min(unknown)!r}")
    recipe = Recipe(estimator, **options)
    recipe = recipe._replace(increasing=as_list(recipe.increasing), decreasing=as_list(recipe.decreasing))
    if envelope is not None:
        labelled = {"target": target, "inner": inner, "false_alarms": false_alarms, "skip_unlabelled": skip_unlabelled}
        recipe = recipe.for_envelope(envelope, labelled)
    inner = recipe.own_inner(inner)
    recipe.check(inner, envelope is None)
    alarms.check_rate(false_alarms, inner)
    roles = Roles(
        target, as_list(ignore), as_list(categorical_features), group, time, weight, skip_unlabelled, envelope is None
    )
    check_parameters({"time_limit": time_limit}, RULES)
    allowance = Allowance(time_limit)
    with ExitStack() as stack:
        stack.enter_context(cores.borrowed())
        with bar(verbose, "reading"):
            table = stack.enter_context(opened_input(data, roles, file_format, scheduler))
            fit = _DividedTable(
                table, recipe, inner, as_list(keep_features), false_alarms is not None, allowance, verbose
            )
        shared = {"verbose": verbose, "categorical_features": fit.categorical}
        with warnings.catch_warnings(action="ignore"):  # the final fit gives the same ones
            solver = recipe.chosen(fit.division.sample, fit.inner, fit.signs, allowance, **shared)
        record, report = fit.refitted(solver) if false_alarms is None else fit.calibrated(solver, false_alarms)
    if table.is_file:
        regions = [parts._replace(features=_with_markers(parts.features, file_format.gaps)) for parts in record.regions]
        record = record._replace(regions=regions)
    return TableModel(record, report)


class _DividedTable:
    """Making one surveys the table, and gives each row its purpose."""

    def __init__(
        self,
        table: Input,
        recipe: Recipe,
        inner: Any,
        keep: list[str],
        sets_aside: bool,
        allowance: Allowance,
        verbose: bool,
    ) -> None:
        names = list(table.source.template.columns)
        find = partial(find_feature, names, header=table.header)
        own = categorical_places(getattr(recipe.estimator, "categorical_features", None), names, len(names))
        categorical = [*own, *map(find, table.roles.categorical_features)]
        kept = list(map(find, keep))
        survey = survey_of(table.source, categorical)
        if any(place in survey.profile.kinds for place in kept):  # dates and lists are only counted if they are levels
            categorical += [place for place in kept if place in survey.profile.kinds]
            survey = survey_of(table.source, categorical)
        labelling = (
            Labelling.of(survey, inner, table.is_file) if table.roles.has_labels else Labelling.of_one_class(survey)
        )
        features = features_among(names, survey, categorical, kept)
        self.inner = labelling.inner
        self.signs = recipe.signs(names, find, labelling.inner == labelling.classes[0])
        self.categorical = [name for name in features if names.index(name) in survey.profile.counts]
        self.division: Division = divided(table, survey, labelling, features, sets_aside)
        self._table = table
        self._allowance = allowance
        self._verbose = verbose
        self._rows = survey.totals.total()
        self._schema = Schema.infer(survey.profile, names, categorical)

    def refitted(self, solver: Any) -> tuple[Record, Report]:
        """The figures are those of a trial fit with the same settings."""
        division = self.division
        with warnings.catch_warnings(action="ignore"):  # the final fit gives the same ones
            trial = self._fitted(solver, division.of(Purpose.FITTED), "trial fit", TRIAL_SHARE)
        if hasattr(trial, "inner_class_"):
            solver.inner = trial.inner_class_
        final = self._fitted(solver, division.every, "final fit", FINAL_SHARE)
        record = self._record(final)
        with bar(self._verbose, "testing"):
            held = tested(self._record(trial), division.of(Purpose.HELD))
            before = about_model(record, final, self._rows, division.every)
        return record, report_of(held, record.labels, division.manner, before, ["The model is refitted on all rows."])

    def calibrated(self, solver: Any, rate: float) -> tuple[Record, Report]:
        """The figures are those of the model itself."""
        division = self.division
        aside = alarms.rows_aside(division, self._schema.most_features(getattr(solver, "n_pieces", 1)), rate)
        fitted = division.of(Purpose.FITTED)
        final = self._fitted(solver, fitted, "final fit", FINAL_SHARE)
        record = self._record(final)
        with bar(self._verbose, "calibrating and testing"):
            region = alarms.calibrated(assembled(record.regions[0]), aside, rate)
            record = record._replace(regions=[parts_of(region)])
            held = tested(record, division.of(Purpose.HELD))
            before = about_model(record, final, self._rows, fitted)
        counts = confusion_table(held.tallies[0], record.labels)
        after = [
            alarms.claim(rate, self.inner, counts, division.is_random, self._table.roles.weight is not None),
            f"The model is fitted on {count_rows(fitted):,} rows, and calibrated on {len(aside):,} others.",
        ]
        return record, report_of(held, record.labels, division.manner, before, after)

    def _fitted(self, solver: Any, rows: Source, name: str, share: float) -> Any:
        rows = MappedSource(rows, _without_origins, rows.template, rows.sizes)
        arguments = loaded(rows)[1:4] if self._table.is_in_memory else (rows, None)
        with stage(name):
            return self._allowance.limited(solver, share).fit(*arguments)

    def _record(self, fitted: Any) -> Record:
        """The inner label comes first."""
        if not self._table.roles.has_labels:
            parts = parts_of(fitted.region_)
            return Record([parts._replace(features=parts.features.holding(0, SIDES[0]))], SIDES)
        first = getattr(fitted, "inner_class_", None) if self.inner is None else self.inner  # a union has none
        labels = sorted(fitted.classes_.tolist(), key=lambda label: label != first)
        with_region = labels if len(labels) > 2 else labels[:1]
        regions = [parts_of(region_of(fitted, label)) for label in with_region]
        chose_side = self.inner is None and len(regions) == 1
        return Record(regions, tuple(labels), self._table.roles.target, chose_side)


def _without_origins(chunk: Chunk) -> Chunk:
    return chunk._replace(origins=None)


def _with_markers(features: Features, gaps: Sequence[str] | None) -> Features:
    """So that the model knows a file's gaps in any table, whoever reads it."""
    if features.columns is None and gaps is None:
        return features
    in_text = tuple(dict.fromkeys(["", *map(tidy, gaps or ())]))
    in_numbers = GAP_SPELLINGS if gaps is None else in_text
    columns = [
        column._replace(markers=in_numbers if isinstance(column, Number) else in_text, matching=BY_VALUE)
        for column in features.described()
    ]
    return features._replace(columns=tuple(columns))
