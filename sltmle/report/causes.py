"""The causes of a miss. Each has one function, which gives it only where the numbers support it."""

import json
import math
from typing import NamedTuple

from sltmle.report import changes
from sltmle.report.changes import Change
from sltmle.report.results import Design
from sltmle.report.symptoms import MODELS, Symptoms
from sltmle.report.wording import listed, number, percent

#: A model misses the true one if its squared error is this share of the noise.
_POOR_FIT = 0.03
_LETTERS = {"outcome": "Q", "treatment": "g"}


class Cause(NamedTuple):
    name: str
    #: About how far it alone moves coverage from the level. The largest is named first.
    cost: float
    sentence: str
    changes: tuple[Change, ...] = ()


def find_causes(found: Symptoms, design: Design) -> list[Cause]:
    """Every supported cause, the most costly first."""
    over = found.coverage > found.case.level
    of_bias = [finder(found, design) for finder in (_covariates, _population)]
    of_width = [finder(found, design) for finder in (_overfitting, _leak, _ipw, _design)]
    (of_bias if over else of_width).append(_learners(found, design))
    if found.misshapen and not any(of_width):
        of_width = [_last_resort(found, design)]
    # A bias cannot raise coverage. It is named last, as what narrower intervals would lay bare.
    groups = (of_width, of_bias) if over else (of_width + of_bias,)
    causes: dict[str, Cause] = {}
    for group in groups:
        for cause in sorted(filter(None, group), key=lambda cause: -cause.cost):
            causes.setdefault(cause.name, cause)
    return list(causes.values())


def _overfits(found: Symptoms) -> bool:
    return bool(found.overfitted) and (found.misshapen or found.matters(found.fitting_bias))


def _overfitting(found: Symptoms, design: Design) -> Cause | None:
    if not _overfits(found):
        return None
    model = max(found.overfitted, key=found.optimism)
    honest = {"out_of_fold": "out of fold", "true": f"for the true {_LETTERS[model]}"}
    risks = {words: found.risk(model, kind) for kind, words in honest.items()}
    known = [f"{number(risk)} {words}" for words, risk in risks.items() if not math.isnan(risk)]
    sentence = (
        f"The in-sample predictions are overfitted: the {model} model's squared error is "
        f"{number(found.risk(model, 'in_sample'))} on its own rows, against {listed(known)}."
    )
    cost, shift = found.width_cost, found.fitting_bias
    if found.too_narrow:
        sentence += " That shrinks the SE."
    if found.matters(shift) and not _learners_bias(found) and not _wrong_set(design):
        cost = max(cost, found.cost(shift.value))
        sentence += (
            f" The fits also shift the estimate by {number(shift.value, 2)}; while they are "
            "overfitted, it cannot be told how much of that comes from missing the true functions."
        )
    # Out of fold, a library that only memorises is so noisy that it overshoots the level.
    sound = all(found.excess_out_of_fold(model) < _POOR_FIT for model in MODELS)
    mend = changes.cross_fit if sound and not found.matters(shift) else changes.widen_library
    return Cause("overfitting", cost, sentence, tuple(mend(design)))


def _leak(found: Symptoms, design: Design) -> Cause | None:
    if not found.leaking:
        return None
    # In-sample, the leak acts through the overfitting, and so stands right behind it.
    if overfitting := _overfitting(found, design):
        cost, effect = overfitting.cost, "That gives the weight to whichever learner memorises"
    elif design.estimator.cross_fitted:
        cost, effect = found.width_cost, "So the predictions are not truly out of fold"
        if found.matters(found.fitting_bias) and not _wrong_set(design):
            cost = max(cost, found.cost(found.fitting_bias.value))
    else:
        return None
    model = max(found.leaking, key=found.leak_gain)
    sentence = (
        f"The folds leak: {found.case.typical('leaked_share'):.0%} of validation rows have a copy "
        f"in training, and the {model} model's squared error is "
        f"{number(found.risk(model, 'leaked'))} on those against "
        f"{number(found.unleaked_risk(model))} on the rest. {effect}."
    )
    advice = tuple(changes.widen_library(design))
    if changes.ADD_DEFAULT in advice:
        sentence += " It also hides how well the learners fit: closing it alone can lower coverage."
    return Cause("leak", cost, sentence, advice) if cost else None


def _wrong_set(design: Design) -> bool:
    return bool(design.scenario.facts.omitted_confounders or design.scenario.facts.mediators)


def _covariates(found: Symptoms, design: Design) -> Cause | None:
    bias, study, facts = found.bias_beyond_offset, design.study, design.scenario.facts
    if not _wrong_set(design) or not found.matters(bias):
        return None
    faults = []
    if omitted := facts.omitted_confounders:
        acts = "affects" if len(omitted) == 1 else "affect"
        faults.append(
            f"leave out {listed(omitted)}, which {acts} both {study.treatment} and {study.outcome}"
        )
    if facts.mediators:
        faults.append(f"take in {listed(facts.mediators)}, which {study.treatment} affects")
    sentence = (
        f"The covariates {', and '.join(faults)}. No learner can remove the bias that this brings; "
        f"the estimates are off by {number(bias.value, 2)}."
    )
    kept = [name for name in (*study.covariates, *omitted) if name not in facts.mediators]
    value = f"[{', '.join(map(_as_yaml, kept))}]"
    return Cause(
        "covariates",
        found.cost(bias.value),
        sentence,
        (Change("data", "set", "covariates", value),),
    )


def _as_yaml(name: str) -> str:
    plain = name.isidentifier() and name.lower() not in ("true", "false", "null")
    return name if plain else json.dumps(name, ensure_ascii=False)


def _learners_bias(found: Symptoms) -> float:
    """The bias that is the learners' own, and would stay after cross-fitting; 0 if none shows."""
    if not found.matters(found.fitting_bias):
        return 0.0
    remainder = found.remainder
    if not found.overfitted:
        # In one fixed population, even the right model's fit differs from the truth by chance.
        by_chance = (
            found.offset and not math.isnan(remainder.value) and not found.matters(remainder)
        )
        return 0.0 if by_chance else found.fitting_bias.value
    # Overfitting biases too. Only the remainder of honest predictions tells the two apart.
    honest = not found.leaking and not math.isnan(found.risk("outcome", "out_of_fold"))
    if honest and found.matters(remainder) and remainder.value * found.fitting_bias.value > 0:
        return min(remainder.value, found.fitting_bias.value, key=abs)
    return 0.0


def _learners(found: Symptoms, design: Design) -> Cause | None:
    bias = _learners_bias(found)
    if not bias or _wrong_set(design) or (found.leaking and design.estimator.cross_fitted):
        return None
    if found.oracle is None:
        sentence = (
            "The covariates suffice, which leaves the learners as the likely source of the bias "
            f"of {number(bias, 2)}; this design does not give the true Q and g to check them by."
        )
    else:
        sentence = (
            f"The learners miss the true functions: {_distances(found)}, which shifts the estimate "
            f"by {number(bias, 2)} from what the true ones give on the same data"
        )
        if found.matters(found.remainder) and not found.leaking:
            sentence += f" (the second-order remainder is {number(found.remainder.value, 2)})"
        sentence += "."
    return _for_learners(design, found.cost(bias), sentence)


def _for_learners(design: Design, cost: float, sentence: str) -> Cause:
    advice = tuple(changes.widen_library(design))
    if not advice:
        sentence += (
            " The library already has the recommended learners, so no standard change will mend "
            "this. It needs a learner that suits this mechanism, such as a glm with a formula."
        )
    return Cause("learners", cost, sentence, advice)


def _distances(found: Symptoms) -> str:
    errors = {model: found.case.typical(f"{model}_error") for model in MODELS}
    known = [f"{number(e, 2)} for {_LETTERS[m]}" for m, e in errors.items() if not math.isnan(e)]
    return f"the root mean squared error is {listed(known or ['not known'])}"


def _population(found: Symptoms, design: Design) -> Cause | None:
    cost = found.cost(found.offset)
    if not design.study.population or cost < found.least:
        return None
    sentence = (
        f"Every replicate resamples one population of {design.study.population['size']:,} and "
        f"inherits its sampling error: the true Q and g on all its rows miss the truth by "
        f"{number(found.offset, 2)}."
    )
    if found.offset * found.bias.value <= 0 or not found.matters(found.bias):
        if not found.matters(found.bias_beyond_offset):
            return None
        cost, sentence = 0.0, f"{sentence} That hides part of a bias in the other direction."
    return Cause("population", cost, sentence, (changes.FRESH_DRAWS,))


def _ipw(found: Symptoms, design: Design) -> Cause | None:
    options = design.estimator.options
    if options["estimator"] != "ipw" or options.get("bootstrap") or not found.too_wide:
        return None
    sentence = "The SE of ipw treats g as known, though fitting g makes the estimate less variable."
    return Cause("ipw", found.width_cost, sentence, tuple(changes.cross_fit(design)))


def _design(found: Symptoms, design: Design) -> Cause | None:
    if not found.oracle_misses_too:
        return None
    cost, aside = abs(found.case.level - found.oracle_coverage), ", the offset aside"
    proof = (
        f" Even with the true Q and g this estimator covers {percent(found.oracle_coverage)} on "
        f"the same data{aside if found.offset else ''}, so better learners are not the answer."
    )
    if found.weak_overlap:
        return _overlap(found, design, cost, proof)
    sentence = f"{design.scenario.n:,} rows are too few for a normal interval here.{proof}"
    return Cause("sample size", cost, sentence, (changes.more_rows(design),))


def _overlap(found: Symptoms, design: Design, cost: float, proof: str = "") -> Cause:
    facts = []
    if not math.isnan(found.least_chance):
        facts.append(
            f"one row in a hundred has a true chance of {number(found.least_chance, 2)} or less "
            "of being in one of the arms"
        )
    if (bounded := found.case.typical("bounded_share")) >= 0.001:
        facts.append(f"the bound moves {percent(bounded)} of the fitted propensities")
    sentence = f"Overlap is weak: {', and '.join(facts)}.{proof}"
    if found.least_chance == 0:
        sentence += " No data can show the effect in such rows, so no change of method can mend it."
        return Cause("overlap", cost, sentence)
    advice = tuple(changes.loosen_bound(design)) if found.coverage < found.case.level else ()
    if advice:
        sentence += " A looser bound wins back only part of this, and with wider intervals."
    else:
        sentence += " Only more rows can help."
    return Cause("overlap", cost, sentence, advice or (changes.more_rows(design),))


def _last_resort(found: Symptoms, design: Design) -> Cause | None:
    """For intervals of the wrong width that no stronger evidence explains."""
    poor = any(found.excess_risk(model) >= _POOR_FIT for model in MODELS)
    bound_bites = found.too_narrow and found.case.typical("bounded_share") >= 0.1
    if found.weak_overlap and (bound_bites or not poor):
        return _overlap(found, design, found.width_cost)
    if not poor:
        return None
    sentence = (
        f"The learners miss the true functions: {_distances(found)}, and the SE is right only "
        "where both are near the truth."
    )
    if not math.isnan(found.oracle_coverage):
        sentence += f" The true ones cover {percent(found.oracle_coverage)} on the same data."
    return _for_learners(design, found.width_cost, sentence)
